import type { VNode } from 'preact'
import type { Call, Calls } from '../api/types.ts'
import { useResource } from '../api/use-resource.ts'
import { preview } from '../json/layout.ts'
import { useNow } from '../state/clock.ts'
import { links, type Query, withQuery } from '../state/route.ts'
import { startOf, toolNameOf } from '../text/explain.ts'
import { ApprovalLink } from '../ui/approval-link.tsx'
import { Loaded } from '../ui/feedback.tsx'
import { Page } from '../ui/layout.tsx'
import { EmptyPage, Pager } from '../ui/pager.tsx'
import { Ago, Countdown } from '../ui/time.tsx'

export function ApprovalsPage({ query }: { query: Query }): VNode {
  const page = useResource<Calls>(withQuery('v1/approvals', { cursor: query.cursor }))
  return (
    <Page
      title="Approvals"
      subtitle="Soonest deadline first. A call stays here until it ends, even once it is decided."
    >
      <Loaded from={page}>
        {({ calls, nextCursor }) => (
          <>
            <div class="card">
              {calls.length === 0 && (
                <EmptyPage nextCursor={nextCursor} icon="check" title="Nothing awaits approval">
                  A call that needs a person’s decision appears here. To be told at once, set <code>NOTIFY_URL</code>.
                </EmptyPage>
              )}
              {calls.map((call) => (
                <Approval key={call.key} call={call} />
              ))}
            </div>
            {calls.length > 0 && calls.every(({ approvalUrl }) => !approvalUrl) && (
              <p class="muted">
                toolhook does not decide approvals. Set <code>APPROVAL_URL</code> to link each one to the page where you
                do.
              </p>
            )}
            <Pager nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Page>
  )
}

function Approval({ call }: { call: Call }): VNode {
  return (
    <article class="approval">
      <div class="approval-deadline">
        {call.requiresApprovalAt ? (
          <Deadline asked={startOf(call)} deadline={call.requiresApprovalAt} />
        ) : (
          <span class="muted">No deadline</span>
        )}
      </div>
      <div class="approval-call">
        <a class="tool row-link" href={links.call(call.key)}>
          {toolNameOf(call)}
        </a>
        <code class="clip">{preview(call.argumentsJson)}</code>
        <span class="clip muted">
          Asked <Ago time={startOf(call)} />
          {call.userId && ` for ${call.userId}`}
          {call.conversationKey && (
            <>
              {' in '}
              <a class="quiet-link" href={links.conversation(call.conversationKey)}>
                {call.conversationKey}
              </a>
            </>
          )}
        </span>
      </div>
      <ApprovalLink call={call} />
    </article>
  )
}

function Deadline({ asked, deadline }: { asked: string; deadline: string }): VNode {
  const left = Math.max(0, Date.parse(deadline) - useNow())
  const allowed = Math.max(1, left, Date.parse(deadline) - Date.parse(asked))
  return (
    <>
      <Countdown deadline={deadline} />
      <span class="meter">
        <i style={{ width: `${(100 * left) / allowed}%` }} />
      </span>
    </>
  )
}
