import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { useResource } from '../../api/use-resource.ts'
import { links, type Query, withQuery } from '../../state/route.ts'
import { count } from '../../text/format.ts'
import { Loaded, Notice } from '../../ui/feedback.tsx'
import { Icon } from '../../ui/icon.tsx'
import { Page } from '../../ui/layout.tsx'
import { EmptyPage, Pager } from '../../ui/pager.tsx'
import { type Conversation, MOST_BARS, readConversation } from './bars.ts'
import { Waterfall } from './waterfall.tsx'

export function ConversationPage({ conversationKey, query }: { conversationKey: string; query: Query }): VNode {
  const conversation = useResource<Conversation>(withQuery('v1/calls', { conversationKey, cursor: query.cursor }), {
    read: readConversation,
    isCostly: true,
  })
  const bars = conversation.data?.bars
  // Hours may pass between runs, so each has an axis of its own.
  const runs = useMemo(() => [...Map.groupBy(bars ?? [], ({ runId }) => runId)], [bars])
  const asTable = (
    <a class="button" href={links.calls({ conversationKey })}>
      <Icon name="list" /> View as a table
    </a>
  )
  return (
    <Page title="Conversation" subtitle={<code>{conversationKey}</code>} actions={asTable}>
      <Loaded from={conversation}>
        {({ bars, nextCursor }) => (
          <>
            {bars.length === 0 && (
              <div class="card">
                <EmptyPage nextCursor={nextCursor} icon="waterfall" title="No calls in this conversation">
                  They may have passed RETENTION. Check the key, or look through <a href={links.calls()}>every call</a>.
                </EmptyPage>
              </div>
            )}
            {(nextCursor || (query.cursor && bars.length > 0)) && (
              <Notice tone="late">
                This conversation has over {count(MOST_BARS)} calls, so a run may go on beyond this page. The next page
                has earlier calls.
              </Notice>
            )}
            {runs.map(([runId, run]) => (
              <Waterfall key={runId ?? ''} title={runId ? `Run ${runId}` : 'No run'} bars={run} />
            ))}
            <Pager nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Page>
  )
}
