import { BlockList, isIP } from 'node:net'

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4')

/** The hosts that are not proxied, beside the names that undici finds in NO_PROXY: loopback, and ranges such as 10.0.0.0/8. */
export function directHosts(noProxy: string): (hostname: string) => boolean {
  const addresses = new BlockList()
  for (const entry of ['127.0.0.0/8', '::1/128', ...noProxy.split(/[,\s]/)]) {
    const [, address = '', bits] = /^(.+)\/(\d+)$/.exec(entry) ?? []
    if (isIP(address) && Number(bits) <= (isIP(address) === 6 ? 128 : 32))
      addresses.addSubnet(address, Number(bits), familyOf(address))
  }
  return (hostname) => {
    const host = hostname.replace(/^\[(.*)\]$/, '$1')
    return isIP(host) ? addresses.check(host, familyOf(host)) : /^(.+\.)?localhost\.?$/.test(host)
  }
}
