// The first calls that share an id each have a line in their `SharedId` record, which says what the index would: the
// searches that admit the call, its scopes and its digests. That record is guessed like any other, so choosing among
// them needs no scan.
import { crc32 } from 'node:zlib'
import type { Call } from '../lifecycle/call.ts'
import type { Scope, Search } from '../lifecycle/search.ts'
import { SEARCHES, scopesOfCall, scopesOfSubject } from '../lifecycle/search.ts'
import type { Lookup } from './shared-id-index.ts'
import { digestsToLookUp } from './shared-id-index.ts'

/** Only the page that changes is written again. */
const LINES_IN_PAGE = 16
export const MOST_SUMMARISED = 60 * LINES_IN_PAGE

export type Summary = readonly string[]

const ALL_SEARCHES = Object.values<Search>(SEARCHES)
const COMPARISONS = [...new Set(ALL_SEARCHES.flatMap(({ comparison }) => comparison ?? []))]
/** In place of an erased call's scopes, which its digested names no longer give. */
const ANY_SCOPE = '*'

/** Marks are lower case and codes upper case, so that a plain search for one cannot find the other. */
const markOf = (text: string): string => `.${crc32(text).toString(36)},`
const codeOf = ({ code }: Search): string => code.toUpperCase()
const scopeMark = (scope: Scope): string => markOf(JSON.stringify(scope))

export function lineFor(call: Call, number: number): string {
  let line = `${number} `
  for (const search of ALL_SEARCHES) if (search.admits(call)) line += codeOf(search)
  if (call.erased) line += ANY_SCOPE
  else for (const scope of scopesOfCall(call, SEARCHES.alike)) line += scopeMark(scope)
  for (const { digestsOfCall } of COMPARISONS) for (const each of digestsOfCall(call)) if (each) line += markOf(each)
  return line
}

/** An empty `line` removes the call. Also says how that changes the number of lines. */
export function withLine(summary: Summary, number: number, line: string): [summary: Summary, change: number] {
  const [page, place] = [Math.floor(number / LINES_IN_PAGE), number % LINES_IN_PAGE]
  const pages = [...summary]
  while (pages.length <= page) pages.push('')
  const lines = (pages[page] as string).split('\n')
  const change = Number(line !== '') - Number(Boolean(lines[place]))
  lines[place] = line
  pages[page] = lines.join('\n').trimEnd()
  return [pages, change]
}

function linesWith(summary: Summary, needle: string): string[] {
  return summary.flatMap((page) =>
    page.includes(needle) ? page.split('\n').filter((line) => line.includes(needle)) : [],
  )
}

/** The numbers of every summarised call that the searches could choose. */
export function numbersFor(summary: Summary, { subject, searches, event, sealKey }: Lookup): Set<number> {
  const numbers = new Set<number>()
  const scopes = scopesOfSubject(subject, SEARCHES.alike).map(scopeMark)
  for (const search of searches) {
    const code = codeOf(search)
    for (const compared of digestsToLookUp(search, event, sealKey)) {
      const lines = linesWith(summary, compared ? markOf(compared) : code)
      let wanted = search.depth ?? 1
      for (const line of search.prefersNewest ? lines.reverse() : lines) {
        const isInScope = search.ignoresNameAndRun || scopes.some((scope) => line.includes(scope))
        if (line.includes(code) && (isInScope || line.includes(ANY_SCOPE))) numbers.add(Number.parseInt(line, 10))
        if (line.includes(code) && isInScope && --wanted === 0) break
      }
    }
  }
  return numbers
}
