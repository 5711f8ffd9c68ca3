import type { ComponentChildren, VNode } from 'preact'
import type { Stats } from '../../../calls/statistics/schemas.ts'
import { OPEN_STATUSES } from '../../../lifecycle/vocabulary.ts'
import type { Call, Calls } from '../../api/types.ts'
import { type Resource, useResource } from '../../api/use-resource.ts'
import { links } from '../../state/route.ts'
import { awaitedBy, mainReasonOf, startOf, toolNameOf } from '../../text/explain.ts'
import { count } from '../../text/format.ts'
import { Badge, StatusMark } from '../../ui/badges.tsx'
import { Empty, Loaded } from '../../ui/feedback.tsx'
import { Card } from '../../ui/layout.tsx'
import { Ago, Countdown, Elapsed } from '../../ui/time.tsx'

const LENGTH = 5
/** Overdue calls and approvals lead, but leave room for the other kinds. */
const LEADERS = 2

function joined(lists: Resource<Calls>[], arrange: (lists: Call[][]) => Call[]): Resource<Call[]> {
  const loaded = lists.flatMap(({ data }) => (data ? [data.calls] : []))
  if (loaded.length < lists.length) return { error: lists.find(({ error }) => error)?.error }
  return { data: [...new Map(arrange(loaded).map((call) => [call.key, call])).values()].slice(0, LENGTH) }
}

export function WaitingNow({ stats }: { stats: Stats }): VNode {
  const waiting = joined(
    [
      useResource<Calls>(`v1/calls?overdue=true&limit=${LEADERS}`),
      useResource<Calls>(`v1/approvals?limit=${LEADERS}`),
      useResource<Calls>(`v1/calls?phase=pre-terminal&limit=${LENGTH}`),
    ],
    (lists) => lists.flat(),
  )
  const open = OPEN_STATUSES.reduce((sum, status) => sum + stats.byStatus[status], 0)
  return (
    <Card title="Waiting now" aside={<a href={links.calls({ phase: 'pre-terminal' })}>{count(open)} open</a>}>
      <Shortlist calls={waiting} line={(call) => `Waiting for ${awaitedBy(call)}`} time={waitOf}>
        <Empty icon="check" title="No agent is waiting">
          Every call has ended.
        </Empty>
      </Shortlist>
    </Card>
  )
}

function waitOf(call: Call): VNode {
  if (call.requiresApprovalAt) return <Countdown deadline={call.requiresApprovalAt} />
  return <Elapsed since={startOf(call)} />
}

export function LatestFailures(): VNode {
  const endOf = (call: Call): string => call.endedAt ?? call.createdAt
  const failures = joined(
    [
      useResource<Calls>(`v1/calls?status=FAILED&limit=${LENGTH}`),
      useResource<Calls>(`v1/calls?status=TIMED_OUT&limit=${LENGTH}`),
    ],
    (lists) => lists.flat().sort((a, b) => endOf(b).localeCompare(endOf(a))),
  )
  return (
    <Card
      title="Latest failures"
      aside={
        <span class="actions">
          <a href={links.calls({ status: 'FAILED' })}>All failed</a>
          <a href={links.calls({ status: 'TIMED_OUT' })}>All timed out</a>
        </span>
      }
    >
      <Shortlist calls={failures} line={mainReasonOf} time={(call) => <Ago time={endOf(call)} />}>
        <Empty icon="check" title="No failures">
          No retained call has failed or timed out.
        </Empty>
      </Shortlist>
    </Card>
  )
}

interface ShortlistProps {
  calls: Resource<Call[]>
  line: (call: Call) => string
  time: (call: Call) => VNode
  /** Shown when there are none. */
  children: ComponentChildren
}

function Shortlist({ calls, line, time, children }: ShortlistProps): VNode {
  return (
    <Loaded from={calls}>
      {(data) => (
        <div>
          {data.length === 0 && children}
          {data.map((call) => (
            <a key={call.key} class="shortlist-row" href={links.call(call.key)}>
              <StatusMark status={call.status} />
              <span class="with-flags">
                <span class="tool">{toolNameOf(call)}</span>
                {call.overdue && <Badge label="Overdue" tone="late" />}
              </span>
              <span class="shortlist-time">{time(call)}</span>
              <span class="shortlist-line clip">{line(call)}</span>
            </a>
          ))}
        </div>
      )}
    </Loaded>
  )
}
