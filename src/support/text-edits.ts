import type { Span } from './json/scan.ts'

/** Replaces a span of a text. */
export interface Edit {
  readonly span: Span
  readonly text: string
}

/** Millions of small pieces would take many times the memory of their text. */
const PIECES_JOINED_AT_ONCE = 4096

/** The edits are in order, and do not overlap. */
export function edited(text: string, edits: Iterable<Edit>): string {
  const [joined, pieces]: [string[], string[]] = [[], []]
  let at = 0
  for (const { span, text: replacement } of edits) {
    if (pieces.push(text.slice(at, span[0]), replacement) >= PIECES_JOINED_AT_ONCE)
      joined.push(pieces.splice(0).join(''))
    at = span[1]
  }
  // Joining makes a copy. A slice would keep the whole of the old text in memory.
  return [...joined, ...pieces, text.slice(at)].join('')
}

/** Where a span that no edit cuts across lies after the edits. */
export function shifted([start, end]: Span, edits: readonly Edit[]): Span {
  const moved = (at: number): number =>
    edits.reduce((to, { span, text }) => (span[1] <= at ? to + text.length - (span[1] - span[0]) : to), at)
  return [moved(start), moved(end)]
}
