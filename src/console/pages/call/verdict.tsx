import type { VNode } from 'preact'
import type { Call } from '../../api/types.ts'
import { awaitedBy, endedBadly, executionMsOf, forwardingErrorOf, reasonsOf, startOf } from '../../text/explain.ts'
import { duration } from '../../text/format.ts'
import { STATUS_TERMS } from '../../text/terms.ts'
import { ApprovalLink } from '../../ui/approval-link.tsx'
import { STATUS_ICONS } from '../../ui/badges.tsx'
import { Icon } from '../../ui/icon.tsx'
import { Countdown, Elapsed } from '../../ui/time.tsx'

/** The answer that someone on call came for: what the call is waiting for, or how and why it ended. */
export function Verdict({ call }: { call: Call }): VNode {
  return (
    <section class={`verdict ${call.overdue ? 'late' : STATUS_TERMS[call.status].tone}`} aria-label="Summary">
      <Icon name={STATUS_ICONS[call.status]} />
      <div>{call.phase === 'terminal' ? <Ending call={call} /> : <Wait call={call} />}</div>
      <ApprovalLink call={call} />
    </section>
  )
}

function Wait({ call }: { call: Call }): VNode {
  const { requiresApprovalAt, overdue } = call
  const forwardingError = forwardingErrorOf(call)
  return (
    <>
      <h2>Waiting for {awaitedBy(call)}</h2>
      <p>
        Open for <Elapsed since={startOf(call)} />
        {requiresApprovalAt && (
          <>
            {' · '}
            <Countdown deadline={requiresApprovalAt} />
          </>
        )}
      </p>
      {forwardingError && <p>{forwardingError}</p>}
      {overdue && !forwardingError && (
        <p>It should have ended by now. It may be stuck, or its last event may not have arrived.</p>
      )}
    </>
  )
}

function Ending({ call }: { call: Call }): VNode {
  const ms = executionMsOf(call)
  return (
    <>
      <h2>
        {STATUS_TERMS[call.status].label}
        {ms !== null && ` after ${duration(ms)}`}
      </h2>
      {endedBadly(call) && <Reasons call={call} />}
    </>
  )
}

function Reasons({ call }: { call: Call }): VNode {
  const reasons = reasonsOf(call)
  if (reasons.length === 0) return <p>The platform’s event gives no reason.</p>
  return (
    <dl>
      {reasons.map(({ source, text }) => (
        <div key={source}>
          <dt>{source}</dt>
          <dd>{text}</dd>
        </div>
      ))}
    </dl>
  )
}
