// What one replica has met in the last hour, and how the ledgers of all add up. Pure: the time is an argument.
import { isoTime } from '../platform/timestamp.ts'
import { HOUR, MINUTE, SECOND } from '../support/units.ts'
import { PROBLEM_CODES, type Problem, type ProblemCode, type ProblemReport } from './schemas.ts'

export interface Occurrences {
  lastAt: number
  message: string
  byMinute: [startsAt: number, count: number][]
}

export interface Ledger {
  readonly problems: Map<string, Occurrences>
  /** By the event's name. */
  readonly ignored: Map<string, Occurrences>
}

const MAX_NAMES = 100
const MAX_NAME_LENGTH = 128
const OTHER_NAMES = '(other)'
const MAX_MESSAGE_LENGTH = 1000
/** The store counts as unwritable for this long after the last write that it refused. */
const UNWRITABLE_FOR_MS = 5 * SECOND

export function emptyLedger(): Ledger {
  return { problems: new Map(), ignored: new Map() }
}

/** Either way, since another replica's clock may be ahead, and so may ours have been. */
export function isWithin(span: number, time: number, now: number): boolean {
  return Math.abs(now - time) < span
}

function add(lines: Map<string, Occurrences>, name: string, message: string, now: number): void {
  const line = lines.getOrInsertComputed(name, () => ({ lastAt: now, message, byMinute: [] }))
  line.lastAt = now
  line.message = message
  const startsAt = now - (now % MINUTE)
  const latest = line.byMinute.at(-1)
  if (latest?.[0] === startsAt) latest[1]++
  else line.byMinute.push([startsAt, 1])
}

export function addProblem({ problems }: Ledger, code: ProblemCode, message: string, now: number): void {
  add(problems, code, message.slice(0, MAX_MESSAGE_LENGTH), now)
}

export function addIgnored({ ignored }: Ledger, name: string, now: number): void {
  const hasRoom = ignored.has(name) || ignored.size - Number(ignored.has(OTHER_NAMES)) < MAX_NAMES
  add(ignored, hasRoom && name.length <= MAX_NAME_LENGTH ? name : OTHER_NAMES, '', now)
}

/** Drops what is over an hour old, which also makes room for new names. */
export function prune({ problems, ignored }: Ledger, now: number): void {
  for (const lines of [problems, ignored])
    for (const [name, line] of lines) {
      line.byMinute = line.byMinute.filter(([startsAt]) => isWithin(HOUR, startsAt, now))
      if (line.byMinute.length === 0) lines.delete(name)
    }
}

function countOf({ byMinute }: Occurrences, now: number): number {
  return byMinute.reduce((sum, [startsAt, count]) => (isWithin(HOUR, startsAt, now) ? sum + count : sum), 0)
}

function sumProblem(ledgers: readonly Ledger[], code: ProblemCode, now: number, cause?: string): Problem[] {
  const lines = ledgers.flatMap(({ problems }) => problems.get(code) ?? []).filter((line) => countOf(line, now) > 0)
  const count = lines.reduce((sum, line) => sum + countOf(line, now), 0)
  if (cause) return [{ code, count: Math.max(count, 1), lastAt: isoTime(now), message: cause }]
  const [latest] = lines.toSorted((a, b) => b.lastAt - a.lastAt)
  if (!latest || (code === 'store_unwritable' && !isWithin(UNWRITABLE_FOR_MS, latest.lastAt, now))) return []
  return [{ code, count, lastAt: isoTime(latest.lastAt), message: latest.message }]
}

function sumIgnored(ledgers: readonly Ledger[], now: number): ProblemReport['ignored'] {
  const counts = new Map<string, number>()
  for (const { ignored } of ledgers)
    for (const [name, line] of ignored) counts.set(name, (counts.get(name) ?? 0) + countOf(line, now))
  const named = [...counts].filter(([name]) => name !== OTHER_NAMES).sort(([, a], [, b]) => b - a)
  const rest = named.splice(MAX_NAMES).reduce((sum, [, count]) => sum + count, counts.get(OTHER_NAMES) ?? 0)
  named.push([OTHER_NAMES, rest])
  return Object.fromEntries(named.filter(([, count]) => count > 0))
}

/** `outage` is the message of `store_unwritable`, if that holds at this moment. */
export function sumLedgers(ledgers: readonly Ledger[], now: number, outage?: string): ProblemReport {
  return {
    problems: PROBLEM_CODES.flatMap((code) =>
      sumProblem(ledgers, code, now, code === 'store_unwritable' ? outage : undefined),
    ),
    ignored: sumIgnored(ledgers, now),
  }
}
