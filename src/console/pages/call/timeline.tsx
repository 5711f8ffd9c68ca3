import type { VNode } from 'preact'
import type { ExecutionView } from '../../../calls/schemas.ts'
import type { Call } from '../../api/types.ts'
import { executionMsOf } from '../../text/explain.ts'
import { dateAndTime, duration, preciseTime } from '../../text/format.ts'
import { gistOfText } from '../../text/gist.ts'
import { STATUS_TERMS, SUBMISSION_TERMS, type Term } from '../../text/terms.ts'
import { Card } from '../../ui/layout.tsx'
import { describeAttempt } from './execution.tsx'

interface Moment extends Term {
  at: string | null | undefined
  note?: string | null
}

function momentsOfExecution({ decideBy, decision, attempts }: ExecutionView): Moment[] {
  const moments: Moment[] = [{ label: 'Decision due', tone: 'quiet', at: decideBy }]
  if (decision) {
    const { approved, by, at, reason } = decision
    const label = `${approved ? 'Approved' : 'Denied'} by ${by}`
    moments.push({ label, tone: approved ? 'good' : 'bad', at, note: reason })
  }
  for (const attempt of attempts) {
    const { at, status, detail } = attempt
    const note = detail ? `${describeAttempt(attempt)}: ${gistOfText(detail)}` : describeAttempt(attempt)
    moments.push({ label: 'Handler asked', tone: detail || !status || status >= 300 ? 'bad' : 'good', at, note })
  }
  return moments
}

function momentsOf(call: Call): (Moment & { at: string })[] {
  const { status, phase, startedAt, endedAt, requiresApprovalAt, submission, execution } = call
  const asked = requiresApprovalAt !== null || status === 'REQUIRES_CONFIRMATION'
  const start: Term = asked ? { label: 'Approval requested', tone: 'asking' } : { label: 'Started', tone: 'busy' }
  const deadlineMatters = !execution && (phase === 'pre-terminal' || status === 'TIMED_OUT')
  // Some steps send nothing, such as asking the platform what is pending.
  const wasSentOnce = submission?.attempts === 1 && submission.history.length === 1
  const ms = executionMsOf(call)
  const moments: Moment[] = [
    { ...start, at: startedAt },
    { label: 'Approval deadline', tone: 'quiet', at: deadlineMatters ? requiresApprovalAt : null },
    ...(execution ? momentsOfExecution(execution) : []),
    {
      label: wasSentOnce ? 'Result sent' : 'Latest forwarding step',
      tone: submission ? SUBMISSION_TERMS[submission.state].tone : 'quiet',
      at: submission?.history.at(-1)?.at,
    },
    { ...STATUS_TERMS[status], at: endedAt, note: ms === null ? null : `The platform timed it at ${duration(ms)}` },
  ]
  return moments.flatMap(({ at, ...moment }) => (at ? { ...moment, at } : [])).sort((a, b) => a.at.localeCompare(b.at))
}

export function Timeline({ call }: { call: Call }): VNode {
  const moments = momentsOf(call)
  const origin = Date.parse(moments[0]?.at ?? call.createdAt)
  return (
    <Card title="Timeline">
      {moments.length === 0 && <p class="card-text muted">Nothing has happened yet.</p>}
      <ol class="timeline">
        {moments.map(({ label, tone, at, note }, index) => (
          <li key={`${label} ${at}`} class={tone}>
            <strong>{label}</strong>
            <span class="muted">{index > 0 && `+${duration(Date.parse(at) - origin)}`}</span>
            {note && <p>{note}</p>}
            <time class="muted" dateTime={at} title={dateAndTime(at)}>
              {preciseTime(at)}
            </time>
          </li>
        ))}
      </ol>
    </Card>
  )
}
