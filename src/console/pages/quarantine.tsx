import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Stats } from '../../calls/statistics/schemas.ts'
import type {
  QuarantinePage as Deliveries,
  QuarantinedDelivery,
  ReplayReport,
} from '../../webhooks/quarantine/schemas.ts'
import { request, requestJson } from '../api/client.ts'
import { type Action, useAction } from '../api/use-action.ts'
import { useResource } from '../api/use-resource.ts'
import { type Query, withQuery } from '../state/route.ts'
import { count, plural } from '../text/format.ts'
import { Disclosure } from '../ui/disclosure.tsx'
import { Loaded, Notice, Outcome } from '../ui/feedback.tsx'
import { Icon } from '../ui/icon.tsx'
import { JsonView } from '../ui/json-view.tsx'
import { Page } from '../ui/layout.tsx'
import { EmptyPage, Pager } from '../ui/pager.tsx'
import { Ago } from '../ui/time.tsx'

async function replay(): Promise<string> {
  const { replayed, remaining, moved } = await requestJson<ReplayReport>('v1/quarantine/replay', { method: 'POST' })
  const sentences = [`Replayed ${plural(replayed, 'delivery', 'deliveries')}.`]
  if (remaining > 0) sentences.push(`${count(remaining)} still cannot be read.`)
  if (moved > 0) sentences.push(`Found the conversation of ${plural(moved, 'call')}.`)
  return sentences.join(' ')
}

export function QuarantinePage({ query, stats }: { query: Query; stats?: Stats }): VNode {
  const page = useResource<Deliveries>(withQuery('v1/quarantine', { limit: '20', cursor: query.cursor }))
  const action = useAction()
  const { quarantined = 0, withoutConversation = 0 } = stats ?? {}
  const replayButton = quarantined + withoutConversation > 0 && (
    <button type="button" class="button primary" aria-disabled={action.busy} onClick={() => action.run(replay)}>
      <Icon name="again" /> Replay all
    </button>
  )
  return (
    <Page title="Quarantine" subtitle="Deliveries that were authentic, but could not be read" actions={replayButton}>
      <Outcome of={action} />
      {withoutConversation > 0 && (
        <Notice tone="late">
          toolhook found no conversation for {plural(withoutConversation, 'call')}. Point{' '}
          <code>ENVELOPE_CONVERSATION</code> at it, restart, and replay.
        </Notice>
      )}
      <Loaded from={page}>
        {({ deliveries, nextCursor }) => (
          <>
            {deliveries.length === 0 ? (
              <div class="card">
                <EmptyPage nextCursor={nextCursor} icon="tray" title="Quarantine is empty">
                  A delivery that toolhook cannot read is kept here, so that you can fix the settings and replay it.
                </EmptyPage>
              </div>
            ) : (
              <p class="muted">
                Save a body to a file and run <code>toolhook inspect FILE</code> to see which <code>ENVELOPE_</code>{' '}
                setting would read it. Restart with that setting, then replay.
              </p>
            )}
            {deliveries.map((delivery) => (
              <Delivery key={delivery.id} delivery={delivery} action={action} />
            ))}
            <Pager nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Page>
  )
}

function Delivery({ delivery, action }: { delivery: QuarantinedDelivery; action: Action }): VNode {
  const [confirming, setConfirming] = useState(false)

  async function discard(): Promise<string> {
    await request(`v1/quarantine/${encodeURIComponent(delivery.id)}`, { method: 'DELETE' })
    return 'The delivery was discarded.'
  }

  function askOrDiscard({ detail: clickCount }: MouseEvent): void {
    if (!confirming) setConfirming(true)
    // The second half of a double click confirms nothing.
    else if (clickCount < 2) action.run(discard)
  }

  return (
    <article class="card">
      <div class="card-text spread">
        <div>
          <h2 class="reason">{delivery.reason}</h2>
          <p class="muted">
            Received <Ago time={delivery.receivedAt} />
          </p>
        </div>
        <button
          type="button"
          class={confirming ? 'button danger' : 'button'}
          onClick={askOrDiscard}
          onBlur={() => setConfirming(false)}
        >
          {confirming ? 'Discard for good?' : 'Discard'}
        </button>
      </div>
      <Disclosure summary={<code class="clip muted">{delivery.body.slice(0, 200) || 'An empty body'}</code>}>
        <JsonView text={delivery.body} what="delivery" />
      </Disclosure>
    </article>
  )
}
