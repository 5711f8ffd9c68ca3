import type { VNode } from 'preact'
import type { Call } from '../../api/types.ts'
import { dateAndTime, duration, preciseTime } from '../../text/format.ts'
import { STATUS_TERMS, SUBMISSION_TERMS, type Term } from '../../text/terms.ts'
import { Card } from '../../ui/layout.tsx'

interface Moment extends Term {
  at: string
}

function momentsOf({ status, phase, startedAt, endedAt, requiresApprovalAt, submission }: Call): Moment[] {
  const asked = requiresApprovalAt !== null || status === 'REQUIRES_CONFIRMATION'
  const start: Term = asked ? { label: 'Approval requested', tone: 'asking' } : { label: 'Started', tone: 'busy' }
  const deadlineMatters = phase === 'pre-terminal' || status === 'TIMED_OUT'
  // Some steps send nothing, such as asking the platform what is pending.
  const wasSentOnce = submission?.attempts === 1 && submission.history.length === 1
  const moments: (Term & { at?: string | null })[] = [
    { ...start, at: startedAt },
    { label: 'Approval deadline', tone: 'quiet', at: deadlineMatters ? requiresApprovalAt : null },
    {
      label: wasSentOnce ? 'Result sent' : 'Latest forwarding step',
      tone: submission ? SUBMISSION_TERMS[submission.state].tone : 'quiet',
      at: submission?.history.at(-1)?.at,
    },
    { ...STATUS_TERMS[status], at: endedAt },
  ]
  return moments.filter((moment): moment is Moment => Boolean(moment.at)).sort((a, b) => a.at.localeCompare(b.at))
}

export function Timeline({ call }: { call: Call }): VNode {
  const moments = momentsOf(call)
  const origin = Date.parse(moments[0]?.at ?? call.createdAt)
  return (
    <Card title="Timeline">
      {moments.length === 0 && <p class="card-text muted">Nothing has happened yet.</p>}
      <ol class="timeline">
        {moments.map(({ label, tone, at }, index) => (
          <li key={label} class={tone}>
            <strong>{label}</strong>
            <span class="muted">{index > 0 && `+${duration(Date.parse(at) - origin)}`}</span>
            <time class="muted" dateTime={at} title={dateAndTime(at)}>
              {preciseTime(at)}
            </time>
          </li>
        ))}
      </ol>
    </Card>
  )
}
