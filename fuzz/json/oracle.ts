// What a text means, by JSON.parse, which tells a reviver each number's digits.

type Reviver = (key: string, value: unknown, context?: { source?: string }) => unknown

/** The same for two spellings only when they are one number. */
function exactly(source: string): string {
  const [mantissa = '', exponent = '0'] = source.split(/e/i)
  const [whole = '', fraction = ''] = mantissa.split('.')
  let [digits, power] = [BigInt(whole + fraction), BigInt(exponent) - BigInt(fraction.length)]
  if (digits === 0n) return '0'
  for (; digits % 10n === 0n; power++) digits /= 10n
  return `${digits}e${power}`
}

function parseWith(text: string, readNumber: (source: string) => unknown): unknown {
  const revive: Reviver = (_key, value, context) =>
    typeof value === 'number' ? readNumber(String(context?.source)) : value
  return JSON.parse(text, revive)
}

/** Numbers become symbols, which no other JSON value can be taken for. */
export const exactValue = (text: string): unknown => parseWith(text, (source) => Symbol.for(exactly(source)))

/** Adding 0 makes -0 a 0. */
export const doubleValue = (text: string): unknown => parseWith(text, (source) => Number(source) + 0)

export const valueWithDigits = (text: string): unknown => parseWith(text, Symbol.for)

export function entriesOf(value: unknown): [string, unknown][] {
  return typeof value === 'object' && value !== null ? Object.entries(value) : []
}

/** Of valid JSON, as written: a value under a repeated key counts too. */
export function tokensOf(text: string): string[] {
  return text.match(/"(?:[^"\\]|\\.)*"|[^\s"[\]{},:]+|\S/g) ?? []
}

export function depthOf(text: string): number {
  let [depth, deepest] = [0, 0]
  for (const token of tokensOf(text))
    if (token === '[' || token === '{') deepest = Math.max(deepest, ++depth)
    else if (token === ']' || token === '}') depth--
  return deepest
}
