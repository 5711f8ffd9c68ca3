import type { VNode } from 'preact'
import type { Call } from '../../api/types.ts'
import { useNow } from '../../state/clock.ts'
import { links } from '../../state/route.ts'
import { awaitedBy, endedBadly, executionMsOf, mainReasonOf, toolNameOf } from '../../text/explain.ts'
import { dateAndTime, duration, plural, span } from '../../text/format.ts'
import { STATUS_TERMS } from '../../text/terms.ts'
import { StatusMark } from '../../ui/badges.tsx'
import { Card } from '../../ui/layout.tsx'

interface Bar {
  call: Call
  start: number
  end: number
}

function barOf(call: Call, now: number): Bar {
  const end = call.endedAt ? Date.parse(call.endedAt) : now
  // Without its first event, a finished call's start follows from how long it ran.
  const inferredStart = call.endedAt ? end - (executionMsOf(call) ?? 0) : Date.parse(call.createdAt)
  const start = call.startedAt ? Date.parse(call.startedAt) : Math.max(0, inferredStart)
  return { call, start, end: Math.max(start, end) }
}

const DIVISIONS = 4
const ROUND_SECONDS = [
  0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1800,
]

function divisionMs(lengthMs: number): number {
  const least = lengthMs / DIVISIONS / 1000
  return 1000 * (ROUND_SECONDS.find((seconds) => seconds >= least) ?? Math.ceil(least / 3600) * 3600)
}

export function Waterfall({ title, calls }: { title: string; calls: Call[] }): VNode {
  const now = useNow()
  const bars = calls.map((call) => barOf(call, now)).sort((a, b) => a.start - b.start)
  const origin = Math.min(...bars.map(({ start }) => start))
  const division = divisionMs(Math.max(...bars.map(({ end }) => end)) - origin)
  const ticks = Array.from({ length: DIVISIONS }, (_, index) => index * division)
  const share = (ms: number): string => `${(100 * ms) / (division * DIVISIONS)}%`
  const summary = `${plural(calls.length, 'call')}, from ${dateAndTime(new Date(origin).toISOString())}`

  return (
    <Card title={title} aside={<span class="muted">{summary}</span>}>
      <div class="waterfall-row waterfall-axis" aria-hidden="true">
        <span class="waterfall-track">
          {ticks.map((ms) => (
            <span key={ms}>{ms === 0 ? '0' : duration(ms)}</span>
          ))}
        </span>
      </div>
      {bars.map(({ call, start, end }) => (
        <a key={call.key} class="waterfall-row" href={links.call(call.key)}>
          <StatusMark status={call.status} />
          <span>
            <span class="tool">{toolNameOf(call)}</span>
            <span class="clip muted">{noteOn(call)}</span>
          </span>
          <span class="waterfall-track">
            <i
              class={`${STATUS_TERMS[call.status].tone} ${call.phase}`}
              style={{ left: share(start - origin), width: share(end - start) }}
            />
          </span>
          <span class="numeric">{call.phase === 'terminal' ? duration(end - start) : span(end - start)}</span>
        </a>
      ))}
    </Card>
  )
}

function noteOn(call: Call): string | null {
  if (call.phase === 'pre-terminal') return `Waiting for ${awaitedBy(call)}`
  if (endedBadly(call)) return mainReasonOf(call)
  return call.requiresApprovalAt && 'Includes the wait for approval'
}
