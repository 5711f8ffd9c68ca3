import type { VNode } from 'preact'
import { request } from '../../api/client.ts'
import type { Call, Submission } from '../../api/types.ts'
import { useAction } from '../../api/use-action.ts'
import { readable } from '../../json/readable.ts'
import { plural, preciseTime } from '../../text/format.ts'
import { SUBMISSION_TERMS } from '../../text/terms.ts'
import { Badge } from '../../ui/badges.tsx'
import { Disclosure } from '../../ui/disclosure.tsx'
import { Icon } from '../../ui/icon.tsx'
import { JsonView } from '../../ui/json-view.tsx'
import { Card } from '../../ui/layout.tsx'
import { Refusal, WriteButton } from '../../ui/write-button.tsx'

export function Forwarding({ call, submission }: { call: Call; submission: Submission }): VNode {
  const { state, attempts, history, lastError, resultJson, error } = submission
  const { label, tone, meaning } = SUBMISSION_TERMS[state]
  const canRetry = call.phase === 'pre-terminal' && (state === 'failed' || state === 'rejected')
  const action = useAction()

  const retry = async (): Promise<undefined> => void (await request(`v1/calls/${call.key}/retry`, { method: 'POST' }))

  return (
    <Card title="Forwarding" aside={<Badge label={label} tone={tone} />}>
      <div class="card-text spread">
        <p>
          {meaning} <span class="muted">{plural(attempts, 'attempt')}.</span>
          {canRetry && <Refusal needs="operate" />}
        </p>
        {canRetry && (
          <WriteButton needs="operate" action={action} look="primary" onClick={() => action.run(retry)}>
            <Icon name="again" /> Retry
          </WriteButton>
        )}
      </div>
      {lastError && <pre class="quote">{readable(lastError)}</pre>}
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
        <Disclosure name="Submitted result">
          <JsonView text={resultJson} what="submitted result" />
        </Disclosure>
      )}
      {error && (
        <Disclosure name="Submitted error">
          <JsonView text={error} what="submitted error" />
        </Disclosure>
      )}
    </Card>
  )
}
