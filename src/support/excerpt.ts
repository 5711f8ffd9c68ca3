const EXCERPT_LENGTH = 1000

/** The start of what a peer said, as it is kept on a call. Joining makes a copy, which lets go of the rest. */
export function excerpt(text: string): string {
  return [...text.slice(0, 2 * EXCERPT_LENGTH)].slice(0, EXCERPT_LENGTH).join('')
}

export function mayBeCut(text: string): boolean {
  return text.length >= EXCERPT_LENGTH
}
