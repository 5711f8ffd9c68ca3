import { hash } from 'node:crypto'
import { endOfValue, skipSpace, visitChildren } from './scan.ts'
import { objectText } from './values.ts'

type NumberSpelling = (number: string) => string

/** One spelling for each number, with every digit kept: 1.50 and 15e-1 both give 15e-1. */
function exactly(number: string): string {
  const [mantissa = '', exponent = '0'] = number.split(/e/i)
  const [whole = '', fraction = ''] = mantissa.split('.')
  const digits = (whole + fraction).replace(/^-?0*/, '')
  let length = digits.length
  while (digits[length - 1] === '0') length--
  if (length === 0) return '0'
  const scale = Number(exponent) - fraction.length + digits.length - length
  return Number.isSafeInteger(scale) ? `${number[0] === '-' ? '-' : ''}${digits.slice(0, length)}e${scale}` : number
}

const asDouble: NumberSpelling = (number) => String(Number(number))

/** One spelling for each JSON value, whatever its spacing, escapes and order of keys. */
function canonical(text: string, spellNumber: NumberSpelling): string {
  let end = 0
  const spell = (start: number): string => {
    const first = text.charAt(start)
    if (first === '{' || first === '[') {
      const children = new Map<string, string>()
      end = visitChildren(text, start, (key, at) => {
        children.set(key, spell(at))
        return end
      })
      if (first === '[') return `[${[...children.values()].join(',')}]`
      return objectText([...children].sort(([a], [b]) => (a < b ? -1 : 1)))
    }
    end = endOfValue(text, start)
    const scalar = text.slice(start, end)
    if (first === '"') return scalar.includes('\\') ? JSON.stringify(JSON.parse(scalar)) : scalar
    return 'tfn'.includes(first) ? scalar : spellNumber(scalar)
  }
  return spell(skipSpace(text, 0))
}

/** 120 bits of SHA-256, as 20 characters that are safe in a URL and in a key. */
export function digest(data: string | Buffer): string {
  return hash('sha256', data, 'base64url').slice(0, 20)
}

export function digestOfJson(text: string): string {
  return digest(canonical(text, exactly))
}

export function sameJson(a: string, b: string): boolean {
  return a === b || canonical(a, exactly) === canonical(b, exactly)
}

/** For a value that went through the platform, whose protobuf keeps numbers as doubles. */
export function sameJsonAsDoubles(a: string, b: string): boolean {
  return a === b || canonical(a, asDouble) === canonical(b, asDouble)
}
