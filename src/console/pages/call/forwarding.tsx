import type { VNode } from 'preact'
import { request } from '../../api/client.ts'
import type { Call, Submission } from '../../api/types.ts'
import { useAction } from '../../api/use-action.ts'
import { plural, preciseTime } from '../../text/format.ts'
import { SUBMISSION_TERMS } from '../../text/terms.ts'
import { Badge } from '../../ui/badges.tsx'
import { Disclosure } from '../../ui/disclosure.tsx'
import { Outcome } from '../../ui/feedback.tsx'
import { Icon } from '../../ui/icon.tsx'
import { JsonView } from '../../ui/json-view.tsx'
import { Card } from '../../ui/layout.tsx'

export function Forwarding({ call, submission }: { call: Call; submission: Submission }): VNode {
  const { state, attempts, history, resultJson, error } = submission
  const { label, tone, meaning } = SUBMISSION_TERMS[state]
  const canRetry = call.phase === 'pre-terminal' && (state === 'failed' || state === 'rejected')
  const action = useAction()

  async function retry(): Promise<string> {
    await request(`v1/calls/${call.key}/retry`, { method: 'POST' })
    return 'The result was queued again.'
  }

  return (
    <Card title="Forwarding" aside={<Badge label={label} tone={tone} />}>
      <div class="card-text spread">
        <p>
          {meaning} <span class="muted">{plural(attempts, 'attempt')}.</span>
        </p>
        {canRetry && (
          <button type="button" class="button primary" aria-disabled={action.busy} onClick={() => action.run(retry)}>
            <Icon name="again" /> Retry
          </button>
        )}
      </div>
      <Outcome of={action} />
      <ol class="attempts" aria-label="Attempts">
        {history.map(({ at, outcome }) => (
          <li key={`${at} ${outcome}`}>
            <span>{outcome}</span>
            <time class="muted" dateTime={at}>
              {preciseTime(at)}
            </time>
          </li>
        ))}
      </ol>
      {resultJson && (
        <Disclosure summary="Submitted result">
          <JsonView text={resultJson} what="submitted result" />
        </Disclosure>
      )}
      {error && (
        <Disclosure summary="Submitted error">
          <JsonView text={error} what="submitted error" />
        </Disclosure>
      )}
    </Card>
  )
}
