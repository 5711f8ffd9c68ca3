import { readJson } from '../../api/client.ts'
import type { Call, Calls } from '../../api/types.ts'
import { withQuery } from '../../state/route.ts'
import { awaitedBy, executionMsOf, mainReasonOf, mishapOf } from '../../text/explain.ts'
import { type Standing, standingOf } from '../../ui/badges.tsx'

/** All that a waterfall keeps of a call, as a conversation's arguments and results may run to gigabytes. */
export interface Bar {
  key: string
  runId: string | null
  toolName: string | null
  standing: Standing
  note: string | null
  start: number
  /** Null while the call is open. */
  end: number | null
}

export interface Conversation {
  /** By their start. */
  bars: Bar[]
  nextCursor: string | null
}

export const MOST_BARS = 10_000

/** Without timestamps, the events' times are those of their arrival. So the platform's own measure comes first. */
function extentOf(call: Call): Pick<Bar, 'start' | 'end'> {
  const started = call.startedAt ? Date.parse(call.startedAt) : undefined
  if (!call.endedAt) return { start: started ?? Date.parse(call.createdAt), end: null }
  const ended = Date.parse(call.endedAt)
  const between = Math.max(0, ended - (started ?? ended))
  const measured = Math.min(executionMsOf(call) ?? between, ended)
  const length = call.requiresApprovalAt ? Math.max(measured, between) : measured
  const start = Math.min(started ?? ended, ended - length)
  return { start, end: start + length }
}

function noteOn(call: Call): string | null {
  if (mishapOf(call)) return mainReasonOf(call)
  if (call.phase === 'pre-terminal') return `Waiting for ${awaitedBy(call)}`
  return call.requiresApprovalAt || call.execution?.decision ? 'Includes the wait for approval' : null
}

function barOf(call: Call): Bar {
  const { key, runId, toolName } = call
  return { key, runId, toolName, standing: standingOf(call), note: noteOn(call), ...extentOf(call) }
}

/** Follows the list's pages, as a run can go on over several. */
export async function readConversation(path: string, signal: AbortSignal): Promise<Conversation> {
  const [route = '', query] = path.split('?')
  const filters = Object.fromEntries(new URLSearchParams(query))
  const bars: Bar[] = []
  let cursor: string | null = filters.cursor ?? null
  do {
    const page: Calls = await readJson(withQuery(route, { ...filters, limit: '500', cursor }), signal)
    bars.push(...page.calls.map(barOf))
    cursor = page.nextCursor
  } while (cursor && bars.length < MOST_BARS)
  return { bars: bars.reverse().sort((a, b) => a.start - b.start), nextCursor: cursor }
}
