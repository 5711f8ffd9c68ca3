import type { VNode } from 'preact'
import type { Stats } from '../../../calls/statistics/schemas.ts'
import type { AdviceList } from '../../../webhooks/advice/schemas.ts'
import type { QuarantinePage as Deliveries } from '../../../webhooks/quarantine/schemas.ts'
import { requestJson } from '../../api/client.ts'
import { useAction } from '../../api/use-action.ts'
import { useResource } from '../../api/use-resource.ts'
import { useAim } from '../../state/aim.ts'
import { links, type Query, withQuery } from '../../state/route.ts'
import type { Toast } from '../../state/toast.ts'
import { plural } from '../../text/format.ts'
import { describeReplay } from '../../text/replay.ts'
import { Loaded, Notice } from '../../ui/feedback.tsx'
import { Icon } from '../../ui/icon.tsx'
import { Page } from '../../ui/layout.tsx'
import { EmptyPage, Pager } from '../../ui/pager.tsx'
import { Refusal, WriteButton } from '../../ui/write-button.tsx'
import { Suggestions } from './advice.tsx'
import { Delivery } from './delivery.tsx'

async function replay(): Promise<Toast> {
  return describeReplay(await requestJson('v1/quarantine/replay', { method: 'POST' }))
}

export function QuarantinePage({ query, stats }: { query: Query; stats?: Stats }): VNode {
  const aim = useAim()
  const options = { isHeld: aim.isAiming }
  const page = useResource<Deliveries>(withQuery('v1/quarantine', { limit: '20', cursor: query.cursor }), options)
  const { data: list, error } = useResource<AdviceList>('v1/advice', { ...options, isCostly: true })
  const action = useAction()
  const { quarantined = 0, withoutConversation = 0 } = stats ?? {}
  const replayButton = (
    <WriteButton needs="operate" action={action} look="primary" onClick={() => action.run(replay)}>
      <Icon name="again" /> Replay all
    </WriteButton>
  )
  return (
    <Page title="Quarantine" subtitle="Deliveries that were authentic, but could not be read" actions={replayButton}>
      {withoutConversation > 0 && (
        <Notice tone="late">
          toolhook found no conversation for {plural(withoutConversation, 'call')}. Point{' '}
          <code>ENVELOPE_CONVERSATION</code> at it, restart, and replay.
        </Notice>
      )}
      {list && quarantined + withoutConversation > 0 && <Suggestions advice={list.advice} />}
      {error?.status === 403 && quarantined + withoutConversation > 0 && (
        <Notice tone="quiet">
          These deliveries cannot be masked, so under <code>REDACT</code> only <code>API_TOKEN</code> sees their bodies,
          and the settings that would read them.
        </Notice>
      )}
      <Loaded from={page}>
        {({ deliveries, nextCursor }) => (
          <div class="stack" {...aim.listeners}>
            {deliveries.length === 0 ? (
              <div class="card">
                <EmptyPage nextCursor={nextCursor} icon="tray" title="Quarantine is empty">
                  A delivery that toolhook cannot read is kept here, so that you can fix the settings and replay it. The
                  others are among the <a href={links.calls()}>calls</a>.
                </EmptyPage>
              </div>
            ) : (
              <Refusal needs="administer" />
            )}
            {deliveries.map((delivery) => (
              <Delivery key={delivery.id} delivery={delivery} />
            ))}
            <Pager nextCursor={nextCursor} />
          </div>
        )}
      </Loaded>
    </Page>
  )
}
