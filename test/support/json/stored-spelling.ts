// The spelling whose digests are in stores of format 1, worked out in the plainest way.
import { childrenOf } from '../../../src/support/json/scan.ts'
import { objectText } from '../../../src/support/json/values.ts'

function spellNumber(number: string): string {
  const [mantissa, exponent = '0'] = number.split(/e/i)
  const [whole, fraction = ''] = mantissa.split('.')
  const padded = (whole + fraction).replace(/^-?0*/, '')
  const digits = padded.replace(/0+$/, '')
  if (digits === '') return '0'
  const scale = Number(exponent) - fraction.length + padded.length - digits.length
  return Number.isSafeInteger(scale) ? `${number[0] === '-' ? '-' : ''}${digits}e${scale}` : number
}

export function storedSpelling(json: string): string {
  const text = json.trim()
  const children = childrenOf(text).map(([key, child]) => [key, storedSpelling(child)] as const)
  if (text[0] === '[') return `[${children.map(([, child]) => child)}]`
  if (text[0] === '{') return objectText(children.sort(([a], [b]) => (a < b ? -1 : 1)))
  return /^[-\d]/.test(text) ? spellNumber(text) : JSON.stringify(JSON.parse(text))
}
