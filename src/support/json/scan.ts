// Finds values in JSON text, so that they can be passed on as written. JSON.parse would round large numbers and
// reorder keys. Apart from `occursMoreThan` and `nestsDeeperThan`, these functions expect text that is JSON.

import { BACKSLASH, COMMA, closes, OPEN_OBJECT, opens, QUOTE, SPACE } from './characters.ts'

export type Span = readonly [start: number, end: number]

export function skipSpace(text: string, from: number): number {
  let at = from
  while (text.charCodeAt(at) <= SPACE) at++
  return at
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0
    while (text.charCodeAt(quote - 1 - backslashes) === BACKSLASH) backslashes++
    if (backslashes % 2 === 0) return quote + 1
  }
  return text.length
}

/** Gives -1 as soon as the container nests deeper than `maxDepth`. */
function endOfContainer(text: string, start: number, maxDepth: number): number {
  let depth = 0
  let at = start
  while (at < text.length) {
    const code = text.charCodeAt(at)
    at = code === QUOTE ? endOfString(text, at) : at + 1
    if (opens(code) && ++depth > maxDepth) return -1
    if (closes(code) && --depth === 0) break
  }
  return at
}

export function endOfValue(text: string, start: number): number {
  let code = text.charCodeAt(start)
  if (code === QUOTE) return endOfString(text, start)
  if (opens(code)) return endOfContainer(text, start, text.length)
  let at = start
  while (code > SPACE && code !== COMMA && !closes(code)) code = text.charCodeAt(++at)
  return at
}

/** Whether more than `most` of the text's characters are among `characters`. */
export function occursMoreThan(text: string, characters: string, most: number): boolean {
  if (text.length <= most) return false
  let count = 0
  for (const character of characters)
    for (let at = text.indexOf(character); at !== -1; at = text.indexOf(character, at + 1))
      if (++count > most) return true
  return false
}

export function nestsDeeperThan(text: string, maxDepth: number): boolean {
  // Counting brackets is far quicker than following them, and most bodies have only a few.
  return occursMoreThan(text, '{[', maxDepth) && endOfContainer(text, 0, maxDepth) === -1
}

export function keyAt(text: string, start: number, end: number): string {
  const key = text.slice(start + 1, end - 1)
  return key.includes('\\') ? JSON.parse(text.slice(start, end)) : key
}

export function startOfValueAfter(text: string, keyEnd: number): number {
  return skipSpace(text, skipSpace(text, keyEnd) + 1)
}

/** After the last child, it gives the place of the closing bracket. */
export function startOfNextChild(text: string, childEnd: number): number {
  const at = skipSpace(text, childEnd)
  return text.charCodeAt(at) === COMMA ? skipSpace(text, at + 1) : at
}

/**
 * Visits the members of the object, or the elements of the array, at `start`, and returns where it ends.
 * `visit` returns where the child ends, so that it can descend into it without a second pass.
 */
export function visitChildren(text: string, start: number, visit: (key: string, start: number) => number): number {
  const isObject = text.charCodeAt(start) === OPEN_OBJECT
  let at = skipSpace(text, start + 1)
  for (let index = 0; !closes(text.charCodeAt(at)); index++) {
    let key: string
    if (isObject) {
      const keyEnd = endOfString(text, at)
      key = keyAt(text, at, keyEnd)
      at = startOfValueAfter(text, keyEnd)
    } else key = String(index)
    at = startOfNextChild(text, visit(key, at))
  }
  return at + 1
}

interface Child {
  readonly key: string
  readonly span: Span
}

export interface Located {
  readonly span: Span
  /** As written, so a key may repeat. */
  readonly children: readonly Child[]
}

/** Finds the value at `path`, which must exist. Of a repeated key the last counts, as it does for JSON.parse. */
export function spanAt(text: string, path: readonly string[]): Span {
  let found: Span | undefined
  const descend = (start: number, depth: number): number => {
    if (depth < path.length && opens(text.charCodeAt(start)))
      return visitChildren(text, start, (key, at) =>
        key === path[depth] ? descend(at, depth + 1) : endOfValue(text, at),
      )
    const end = endOfValue(text, start)
    if (depth === path.length) found = [start, end]
    return end
  }
  descend(skipSpace(text, 0), 0)
  if (!found) throw new Error(`no value at /${path.join('/')}`)
  return found
}

/** As `spanAt`, with the value's children. It keeps each of them, so it is not for a user's data. */
export function locate(text: string, path: readonly string[] = []): Located {
  const start = path.length === 0 ? skipSpace(text, 0) : spanAt(text, path)[0]
  const children: Child[] = []
  const collect = (key: string, at: number): number => {
    const end = endOfValue(text, at)
    children.push({ key, span: [at, end] })
    return end
  }
  const end = opens(text.charCodeAt(start)) ? visitChildren(text, start, collect) : endOfValue(text, start)
  return { span: [start, end], children }
}

export function spanOfChild({ children }: Located, key: string): Span | undefined {
  return children.findLast((child) => child.key === key)?.span
}

export function textOf(text: string, span: Span): string {
  return text.slice(span[0], span[1])
}

/** The text of each member of the object, or element of the array, at `path`. */
export function childrenOf(text: string, path?: readonly string[]): [key: string, text: string][] {
  const children = new Map<string, string>()
  for (const { key, span } of locate(text, path).children) children.set(key, textOf(text, span))
  return [...children]
}
