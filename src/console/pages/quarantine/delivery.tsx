import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { MASK } from '../../../support/masking/mask.ts'
import type { QuarantinedDelivery } from '../../../webhooks/quarantine/schemas.ts'
import { request } from '../../api/client.ts'
import { useAction } from '../../api/use-action.ts'
import { links } from '../../state/route.ts'
import type { Toast } from '../../state/toast.ts'
import { plural } from '../../text/format.ts'
import { Disclosure } from '../../ui/disclosure.tsx'
import { JsonView } from '../../ui/json-view.tsx'
import { Ago } from '../../ui/time.tsx'
import { WriteButton } from '../../ui/write-button.tsx'

export function Delivery({ delivery }: { delivery: QuarantinedDelivery }): VNode | null {
  const { id, reason, receivedAt, callKey, batch, headers, body } = delivery
  const [confirming, setConfirming] = useState(false)
  const [isDiscarded, setDiscarded] = useState(false)
  const action = useAction()

  async function discard(): Promise<Toast> {
    await request(`v1/quarantine/${encodeURIComponent(id)}`, { method: 'DELETE' })
    setDiscarded(true)
    return { tone: 'good', message: 'The delivery was discarded.' }
  }

  function askOrDiscard({ detail: clickCount }: MouseEvent): void {
    if (!confirming) setConfirming(true)
    // The second half of a double click confirms nothing.
    else if (clickCount < 2) action.run(discard)
  }

  // The list itself holds still while the pointer is in it.
  if (isDiscarded) return null
  return (
    <article class="card">
      <div class="card-text spread">
        <div>
          <h2 class="reason">{reason}</h2>
          <p class="muted">
            Received <Ago time={receivedAt} />
            {batch && `, as event ${batch.index + 1} of a batch`}
            {callKey && (
              <>
                , for <a href={links.call(callKey)}>this call</a>
              </>
            )}
          </p>
        </div>
        <WriteButton
          needs="administer"
          action={action}
          look={confirming ? 'danger' : undefined}
          onClick={askOrDiscard}
          onBlur={() => setConfirming(false)}
        >
          {confirming ? 'Discard for good?' : 'Discard'}
        </WriteButton>
      </div>
      <Disclosure name={`headers of ${id}`} summary={plural(Object.keys(headers).length, 'header')}>
        <dl class="findings card-text">
          {Object.entries(headers).map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      </Disclosure>
      {batch && body !== MASK && (
        <Disclosure name={`batch of ${id}`} summary="The batch around it">
          <JsonView text={batch.wrapper} what="batch" />
        </Disclosure>
      )}
      {body === MASK ? (
        <p class="card-note muted">Its body is hidden.</p>
      ) : (
        <Disclosure
          name={`body of ${id}`}
          summary={<code class="clip muted">{body.slice(0, 200) || 'An empty body'}</code>}
        >
          <JsonView text={body} what="delivery" />
        </Disclosure>
      )}
    </article>
  )
}
