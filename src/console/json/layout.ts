import { depthChange, type JsonText, type Token, tokensOf } from './tokens.ts'

export interface Piece {
  kind: Token['kind'] | 'space'
  text: string
}

/** The tokens as they were written, with a line for each member. */
export function* indented(json: JsonText): Generator<Piece> {
  let depth = 0
  let previous: Token['kind'] | undefined
  for (const token of tokensOf(json)) {
    const closing = token.kind === 'close'
    const startsLine = closing ? previous !== 'open' : previous === 'open' || previous === 'comma'
    if (startsLine) yield { kind: 'space', text: `\n${'  '.repeat(depth - Number(closing))}` }
    if (previous === 'colon') yield { kind: 'space', text: ' ' }
    yield token
    depth += depthChange(token)
    previous = token.kind
  }
}

const PREVIEW_LENGTH = 160

/** The start of a value on one line, without its outer brackets: `city: "Oslo", days: 3`. */
export function preview(json: JsonText): string {
  let line = ''
  let depth = 0
  for (const token of tokensOf(json)) {
    depth += depthChange(token)
    if (token.kind === 'key') line += token.text.slice(1, -1)
    else if (token.kind === 'comma' || token.kind === 'colon') line += `${token.text} `
    else if (token.kind === 'open' ? depth > 1 : token.kind !== 'close' || depth > 0) line += token.text
    if (line.length > PREVIEW_LENGTH) return `${line.slice(0, PREVIEW_LENGTH)}…`
  }
  return line
}
