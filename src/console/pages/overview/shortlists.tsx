import type { ComponentChildren, VNode } from 'preact'
import type { Stats } from '../../../calls/statistics/schemas.ts'
import { OPEN_STATUSES } from '../../../lifecycle/vocabulary.ts'
import type { Call, Calls } from '../../api/types.ts'
import { joined, type Resource, useResource } from '../../api/use-resource.ts'
import { type Aim, useAim } from '../../state/aim.ts'
import { links } from '../../state/route.ts'
import { awaitedBy, decisionDueOf, failureTimeOf, mainReasonOf, startOf } from '../../text/explain.ts'
import { count } from '../../text/format.ts'
import { Badge, Mark, standingOf } from '../../ui/badges.tsx'
import { Empty, Loaded } from '../../ui/feedback.tsx'
import { Card } from '../../ui/layout.tsx'
import { Ago, Countdown, Elapsed } from '../../ui/time.tsx'
import { ToolName } from '../../ui/tool-name.tsx'

const LENGTH = 5
/** Approvals and overdue calls lead, but leave room for the other kinds. */
const LEADERS = 2

export function WaitingNow({ stats }: { stats: Stats }): VNode {
  const aim = useAim()
  const options = { isHeld: aim.isAiming }
  const waiting = joined([
    useResource<Calls>(`v1/approvals?overdue=false&limit=${LEADERS}`, options),
    useResource<Calls>(`v1/calls?overdue=true&limit=${LEADERS}`, options),
    useResource<Calls>(`v1/calls?phase=pre-terminal&limit=${LENGTH}`, options),
  ])
  const open = OPEN_STATUSES.reduce((sum, status) => sum + stats.byStatus[status], 0)
  return (
    <Card title="Waiting now" aside={<a href={links.calls({ phase: 'pre-terminal' })}>{count(open)} open</a>}>
      <Shortlist calls={waiting} aim={aim} line={(call) => `Waiting for ${awaitedBy(call)}`} time={waitOf}>
        <Empty icon="check" title="No agent is waiting">
          Every call has ended.
        </Empty>
      </Shortlist>
    </Card>
  )
}

function waitOf(call: Call): VNode {
  const deadline = decisionDueOf(call)
  return deadline ? <Countdown deadline={deadline} /> : <Elapsed since={startOf(call)} />
}

export function LatestFailures(): VNode {
  const aim = useAim()
  const failures = joined([useResource<Calls>(`v1/failures?limit=${LENGTH}`, { isHeld: aim.isAiming })])
  return (
    <Card
      title="Latest failures"
      aside={
        <span class="actions">
          <a href={links.calls({ status: 'FAILED' })}>Failed</a>
          <a href={links.calls({ status: 'TIMED_OUT' })}>Timed out</a>
          <a href={links.calls({ execution: 'failed' })}>Tool failed</a>
        </span>
      }
    >
      <Shortlist calls={failures} aim={aim} line={mainReasonOf} time={(call) => <Ago time={failureTimeOf(call)} />}>
        <Empty icon="check" title="No failures">
          No retained call has failed or timed out.
        </Empty>
      </Shortlist>
    </Card>
  )
}

interface ShortlistProps {
  calls: Resource<Call[]>
  aim: Aim
  line: (call: Call) => string
  time: (call: Call) => VNode
  /** Shown when there are none. */
  children: ComponentChildren
}

function Shortlist({ calls, aim, line, time, children }: ShortlistProps): VNode {
  return (
    <Loaded from={calls}>
      {(data) => (
        <div {...aim.listeners}>
          {data.length === 0 && children}
          {data.slice(0, LENGTH).map((call) => (
            <a key={call.key} class="shortlist-row" href={links.call(call.key)}>
              <Mark {...standingOf(call)} />
              <span class="with-flags">
                <ToolName name={call.toolName} />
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
