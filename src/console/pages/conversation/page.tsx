import type { VNode } from 'preact'
import type { Calls } from '../../api/types.ts'
import { useResource } from '../../api/use-resource.ts'
import { links, type Query, withQuery } from '../../state/route.ts'
import { Loaded } from '../../ui/feedback.tsx'
import { Icon } from '../../ui/icon.tsx'
import { Page } from '../../ui/layout.tsx'
import { EmptyPage, Pager } from '../../ui/pager.tsx'
import { Waterfall } from './waterfall.tsx'

export function ConversationPage({ conversationKey, query }: { conversationKey: string; query: Query }): VNode {
  const page = useResource<Calls>(withQuery('v1/calls', { conversationKey, limit: '200', cursor: query.cursor }))
  const asTable = (
    <a class="button" href={links.calls({ conversationKey })}>
      <Icon name="list" /> View as a table
    </a>
  )
  return (
    <Page title="Conversation" subtitle={<code>{conversationKey}</code>} actions={asTable}>
      <Loaded from={page}>
        {({ calls, nextCursor }) => (
          <>
            {calls.length === 0 && (
              <div class="card">
                <EmptyPage nextCursor={nextCursor} icon="waterfall" title="No calls in this conversation">
                  They may have passed RETENTION. Check the key, or look through <a href={links.calls()}>every call</a>.
                </EmptyPage>
              </div>
            )}
            {/* Hours may pass between runs, so each has an axis of its own. */}
            {[...Map.groupBy(calls, (call) => call.runId)].map(([runId, run]) => (
              <Waterfall key={runId ?? ''} title={runId ? `Run ${runId}` : 'No run'} calls={run} />
            ))}
            <Pager nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Page>
  )
}
