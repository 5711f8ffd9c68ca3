import { endOfValue, skipSpace } from '../../support/json/scan.ts'

/** JSON kept as its source, because parsing rounds large numbers and moves keys that look like integers. */
export type JsonText = string

export interface Token {
  kind: 'key' | 'string' | 'number' | 'literal' | 'open' | 'close' | 'comma' | 'colon'
  text: string
}

const MARKS: Record<string, Token['kind']> = {
  '{': 'open',
  '[': 'open',
  '}': 'close',
  ']': 'close',
  ',': 'comma',
  ':': 'colon',
}

/** Splits valid JSON, lazily, so that a preview of a large value costs no more than it shows. */
export function* tokensOf(json: JsonText): Generator<Token> {
  const nextToken = /["{}[\],:]|[\w.+-]+/g
  for (let match = nextToken.exec(json); match; match = nextToken.exec(json)) {
    const { 0: text, index: start } = match
    if (text === '"') {
      const end = endOfValue(json, start)
      nextToken.lastIndex = end
      yield { kind: json[skipSpace(json, end)] === ':' ? 'key' : 'string', text: json.slice(start, end) }
    } else {
      yield { kind: MARKS[text] ?? (/^[-\d]/.test(text) ? 'number' : 'literal'), text }
    }
  }
}

export function depthChange({ kind }: Token): number {
  return Number(kind === 'open') - Number(kind === 'close')
}
