import type { VNode } from 'preact'
import { useId } from 'preact/hooks'
import type { Call } from '../../api/types.ts'
import { useResource } from '../../api/use-resource.ts'
import { useNow } from '../../state/clock.ts'
import { links } from '../../state/route.ts'
import { awaitsApproval, decisionDueOf, startOf } from '../../text/explain.ts'
import { dateAndTime } from '../../text/format.ts'
import { Countdown } from '../../ui/time.tsx'
import { ToolName } from '../../ui/tool-name.tsx'
import { Decision } from './decision.tsx'
import { HeldArguments } from './held-arguments.tsx'

function mayChange(call: Call): boolean {
  return awaitsApproval(call) || call.execution?.state === 'queued' || call.execution?.state === 'running'
}

/** One that has left the list is read by itself, to show what became of it. */
export function Approval({ call: lastListed, isListed }: { call: Call; isListed: boolean }): VNode {
  const own = useResource<Call>(isListed ? null : `v1/calls/${lastListed.key}`, { isHeld: (call) => !mayChange(call) })
  const call = own.data ?? lastListed
  const isGone = own.error?.status === 404
  const id = useId()
  return (
    <article class="card approval" aria-labelledby={id}>
      <header>
        <h2 id={id}>
          <a href={links.call(call.key)}>
            <ToolName name={call.toolName} />
          </a>
        </h2>
        <Deadline call={call} />
        <p class="muted">
          Asked <time dateTime={startOf(call)}>{dateAndTime(startOf(call))}</time>
          {call.userId && (
            <>
              {' for '}
              <a class="quiet-link" href={links.calls({ userId: call.userId })}>
                {call.userId}
              </a>
            </>
          )}
          {call.conversationKey && (
            <>
              {' in '}
              <a class="quiet-link" href={links.conversation(call.conversationKey)}>
                {call.conversationKey}
              </a>
            </>
          )}
        </p>
      </header>
      <HeldArguments call={call} />
      <Decision call={call} isGone={isGone} />
    </article>
  )
}

function Deadline({ call }: { call: Call }): VNode {
  const now = useNow()
  const deadline = decisionDueOf(call)
  if (!deadline) return <div class="approval-deadline muted">{awaitsApproval(call) && 'No deadline'}</div>
  const left = Math.max(0, Date.parse(deadline) - now)
  const allowed = Math.max(1, left, Date.parse(deadline) - Date.parse(startOf(call)))
  return (
    <div class="approval-deadline">
      <Countdown deadline={deadline} />
      <span class="meter">
        <i style={{ width: `${(100 * left) / allowed}%` }} />
      </span>
    </div>
  )
}
