import type { CallView } from '../src/calls/schemas.ts'
import type { AppliedResult } from '../src/simulator/pending-calls.ts'
import type { StreamEvent } from '../test/fixtures/event-stream.ts'
import type { InflictedFault } from './fault.ts'
import type { TakenNotification } from './inbox.ts'
import { type CallEntry, describe, type Ledger, type Role } from './ledger.ts'
import { TOOL_DURATION_MS, type ToolRun } from './tool-handler.ts'

/** How much undisturbed time a replica gets to store a tool's answer. A later crash excuses no second run. */
const STORING_GRACE_MS = 3_000

/** The ledger, and every record that it is checked against. */
export interface Evidence {
  ledger: Ledger
  calls: readonly CallView[]
  countedCalls: number
  applied: readonly AppliedResult[]
  toolRuns: readonly ToolRun[]
  notifications: readonly TakenNotification[]
  streamed: readonly StreamEvent[]
  faults: readonly InflictedFault[]
  unfinishedConversations: number
}

/** All that the records say of one call. */
interface Dossier {
  entry: CallEntry
  view: CallView | undefined
  applied: AppliedResult[]
  toolRuns: ToolRun[]
  notifications: TakenNotification[]
  streamed: StreamEvent[]
}

export type Findings = Record<string, string[]>

/** Each check gives one remark for each breach. */
const CHECKS: Record<string, (dossier: Dossier, evidence: Evidence) => string[]> = {
  'events lost': ({ entry, view }) =>
    Object.entries(entry.events)
      .filter(([role, event]) => event.wasForgotten || (event.acknowledgements > 0 && !holds(view, role as Role)))
      .map(([role]) => role),

  'results lost': ({ entry, view, applied }) => {
    if (!entry.resultOwedBy) return []
    if (!applied.some(({ call }) => call === entry.call)) return [`never applied; ${stateOf(view)}`]
    return remarkIf(entry.endedAs && view?.submission?.state !== 'delivered', `applied, but ${stateOf(view)}`)
  },

  'results applied twice': ({ applied }) => remarkIf(applied.length > 1, `${applied.length} times`),

  'terminal statuses changed': ({ entry, view, streamed }) => {
    const seen = [view, ...streamed.map(({ data }) => data?.call)].filter((call) => call?.phase === 'terminal')
    const other = entry.endedAs && seen.find((call) => call?.status !== entry.endedAs)
    return remarkIf(other, `${entry.endedAs} became ${other?.status}`)
  },

  'notifications lost': ({ entry, notifications }) =>
    entry.owedNotifications.filter((owed) => !notifications.some(({ type }) => type === owed)),

  'notifications made twice': ({ entry, notifications }) =>
    entry.owedNotifications.filter(
      (owed) => new Set(notifications.filter(({ type }) => type === owed).map(({ webhookId }) => webhookId)).size > 1,
    ),

  'tools run twice without a crash': ({ toolRuns }, { faults }) =>
    toolRuns
      .slice(0, -1)
      .filter((run) => !wasCutShort(run, faults))
      .map(({ replica, startedAt }) => `after the run by ${replica} at ${new Date(startedAt).toISOString()}`),

  'gaps in the stream': ({ entry, streamed }) =>
    entry.owedChanges.filter((owed) => !streamed.some(({ event }) => event === owed)),

  'changes streamed twice': ({ entry, streamed }) =>
    entry.owedChanges.filter((owed) => streamed.filter(({ event }) => event === owed).length > 1),
}

export function audit(evidence: Evidence): Findings {
  const { ledger, calls, countedCalls, streamed, unfinishedConversations } = evidence
  const dossiers = collate(evidence)
  const expected = new Set(dossiers.map(({ view }) => view))
  const byCall = Object.entries(CHECKS).map(([name, check]) => [
    name,
    dossiers.flatMap((dossier) => check(dossier, evidence).map((remark) => `${describe(dossier.entry)}: ${remark}`)),
  ])
  return {
    ...Object.fromEntries(byCall),
    'streams that could not resume': streamed.filter(({ event }) => event === 'reset').map(({ id }) => `at ${id}`),
    'stray calls': calls.filter((call) => !expected.has(call)).map((call) => JSON.stringify(call)),
    'miscounts in stats': remarkIf(countedCalls !== calls.length, `${countedCalls} counted, ${calls.length} listed`),
    'wrong answers': ledger.wrongAnswers,
    'conversations left waiting': Array(unfinishedConversations).fill('for an acknowledgement or a result'),
  }
}

function collate({ ledger, calls, applied, toolRuns, notifications, streamed }: Evidence): Dossier[] {
  const dossiers = ledger.entries.map(
    (entry): Dossier => ({ entry, view: undefined, applied: [], toolRuns: [], notifications: [], streamed: [] }),
  )
  const byKey = new Map<string | undefined, Dossier>()
  for (const view of calls) {
    const dossier = dossiers[Number(view.argumentsJson.serial)]
    if (!dossier) continue
    dossier.view = view
    byKey.set(view.key, dossier)
  }
  for (const result of applied) dossiers[Number(result.resultJson?.serial)]?.applied.push(result)
  for (const run of toolRuns) dossiers[Number(run.serial)]?.toolRuns.push(run)
  for (const notification of notifications) byKey.get(notification.call.key)?.notifications.push(notification)
  for (const event of streamed) if (event.event !== 'reset') byKey.get(event.data?.call.key)?.streamed.push(event)
  return dossiers
}

function holds(view: CallView | undefined, role: Role): boolean {
  if (!view) return false
  if (role === 'ending') return view.phase === 'terminal'
  if (role === 'contradiction') return view.anomalies.includes('conflicting_events')
  return view.status !== 'PENDING' && !view.anomalies.includes('missing_pre_terminal')
}

/** Whether the replica was killed before it had had a fair chance to store the tool's answer. */
function wasCutShort({ replica, startedAt }: ToolRun, faults: readonly InflictedFault[]): boolean {
  let calmSince = startedAt + TOOL_DURATION_MS
  for (const { target, isCrash, from, to } of faults) {
    if (to < startedAt || (target !== replica && target !== 'store')) continue
    if (from - calmSince > STORING_GRACE_MS) return false
    if (isCrash) return true
    calmSince = Math.max(calmSince, to)
  }
  return false
}

function stateOf(view: CallView | undefined): string {
  return `its submission is ${JSON.stringify(view?.submission)}`
}

function remarkIf(condition: unknown, remark: string): string[] {
  return condition ? [remark] : []
}
