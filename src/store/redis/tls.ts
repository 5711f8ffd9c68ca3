import { isIP } from 'node:net'
import { type ConnectionOptions, checkServerIdentity, type SecureContextOptions } from 'node:tls'

export interface TlsSettings {
  readonly files: SecureContextOptions
  readonly verifies: boolean
  /** REDIS_TLS_SERVERNAME, which holds for every node. */
  readonly serverName: string | undefined
  readonly urlHost: string
}

/** A certificate must hold one of these. A hosted Cluster announces addresses, while its certificate has its name. */
function namesOf({ serverName, urlHost }: TlsSettings, host: string): string[] {
  if (serverName) return [serverName]
  return isIP(host) ? [urlHost, host] : [host]
}

export function tlsOptionsFor(settings: TlsSettings, host: string): ConnectionOptions {
  const names = namesOf(settings, host)
  return {
    ...settings.files,
    rejectUnauthorized: settings.verifies,
    // Node names no host to the server by itself, and a gateway may route by it.
    servername: names.find((name) => !isIP(name)),
    checkServerIdentity(_host, certificate) {
      const mismatches = names.map((name) => checkServerIdentity(name, certificate))
      return mismatches.every(Boolean) ? mismatches[0] : undefined
    },
  }
}
