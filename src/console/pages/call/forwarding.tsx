import type { VNode } from 'preact'
import { request } from '../../api/client.js'
import type { Call, Submission } from '../../api/types.js'
import { useAction } from '../../api/use-action.js'
import { plural, preciseTime } from '../../text/format.js'
import { SUBMISSION_TERMS } from '../../text/terms.js'
import { Badge } from '../../ui/badges.js'
import { Disclosure } from '../../ui/disclosure.js'
import { Outcome } from '../../ui/feedback.js'
import { Icon } from '../../ui/icon.js'
import { JsonView } from '../../ui/json-view.js'
import { Card } from '../../ui/layout.js'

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
