import type { VNode } from 'preact'
import type { ExecutionView } from '../../../calls/schemas.ts'
import { readable } from '../../json/readable.ts'
import { capitalized, duration, preciseTime } from '../../text/format.ts'
import { EXECUTION_TERMS } from '../../text/terms.ts'
import { Badge } from '../../ui/badges.tsx'
import { Card } from '../../ui/layout.tsx'

export function describeAttempt({ status, durationMs }: ExecutionView['attempts'][number]): string {
  const answer = status === null ? 'No answer' : `Answered ${status}`
  return durationMs === null ? answer : `${answer} after ${duration(durationMs)}`
}

export function Execution({ execution: { state, reason, attempts } }: { execution: ExecutionView }): VNode {
  const { label, tone, meaning } = EXECUTION_TERMS[state]
  return (
    <Card title="Execution" aside={<Badge label={label} tone={tone} />}>
      <p class="card-text">
        {reason && `${capitalized(reason)}. `}
        {meaning}
      </p>
      <ol class="attempts" aria-label="Attempts at the handler">
        {attempts.map((attempt) => (
          <li key={attempt.at}>
            <span>{describeAttempt(attempt)}</span>
            <time class="muted" dateTime={attempt.at}>
              {preciseTime(attempt.at)}
            </time>
            {attempt.detail && <pre class="quote">{readable(attempt.detail)}</pre>}
          </li>
        ))}
      </ol>
    </Card>
  )
}
