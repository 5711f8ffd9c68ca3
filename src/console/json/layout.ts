import { readable } from './readable.ts'
import { depthChange, type JsonText, type Token, tokensOf } from './tokens.ts'

export interface Piece {
  kind: Token['kind'] | 'space'
  text: string
}

/** The tokens as they were written, but for their escapes, with a line for each member. */
export function* indented(json: JsonText): Generator<Piece> {
  let depth = 0
  let previous: Token['kind'] | undefined
  for (const token of tokensOf(json)) {
    const closing = token.kind === 'close'
    const startsLine = closing ? previous !== 'open' : previous === 'open' || previous === 'comma'
    if (startsLine) yield { kind: 'space', text: `\n${'  '.repeat(depth - Number(closing))}` }
    if (previous === 'colon') yield { kind: 'space', text: ' ' }
    yield { kind: token.kind, text: readable(token.text) }
    depth += depthChange(token)
    previous = token.kind
  }
}

const PREVIEW_LENGTH = 160
/** Enough for a whole preview of nothing but escapes. */
const LONGEST_TOKEN = 7 * PREVIEW_LENGTH

/** The start of a value on one line, without its outer brackets: `city: "Oslo", days: 3`. */
export function preview(json: JsonText): string {
  let line = ''
  let depth = 0
  for (const token of tokensOf(json)) {
    depth += depthChange(token)
    const text = readable(token.text.slice(0, LONGEST_TOKEN))
    if (token.kind === 'key') line += text.slice(1, -1)
    else if (token.kind === 'comma' || token.kind === 'colon') line += `${text} `
    else if (token.kind === 'open' ? depth > 1 : token.kind !== 'close' || depth > 0) line += text
    if (line.length > PREVIEW_LENGTH) return `${line.slice(0, PREVIEW_LENGTH)}…`
  }
  return line
}
