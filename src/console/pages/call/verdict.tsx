import type { VNode } from 'preact'
import { request } from '../../api/client.ts'
import type { Call } from '../../api/types.ts'
import { useAction } from '../../api/use-action.ts'
import {
  awaitedBy,
  decisionDueOf,
  executionMsOf,
  forwardingErrorOf,
  isDismissable,
  mishapOf,
  reasonsOf,
  startOf,
} from '../../text/explain.ts'
import { duration } from '../../text/format.ts'
import { STATUS_TERMS } from '../../text/terms.ts'
import { standingOf } from '../../ui/badges.tsx'
import { Icon } from '../../ui/icon.tsx'
import { Countdown, Elapsed } from '../../ui/time.tsx'
import { WriteButton } from '../../ui/write-button.tsx'
import { ReviewLink } from '../approvals/decision.tsx'

/** The answer that someone on call came for: what the call is waiting for, or how and why it ended. */
export function Verdict({ call }: { call: Call }): VNode {
  const { tone, icon } = standingOf(call)
  const action = useAction()
  const dismiss = async (): Promise<undefined> =>
    void (await request(`v1/calls/${call.key}/dismiss`, { method: 'POST' }))
  return (
    <section class={`verdict ${isDismissable(call) ? 'late' : tone}`} aria-label="Summary">
      <Icon name={icon} />
      <div>
        {call.phase === 'terminal' ? <Ending call={call} /> : <Wait call={call} />}
        {mishapOf(call) && <Reasons call={call} />}
      </div>
      <ReviewLink call={call} />
      {isDismissable(call) && (
        <WriteButton needs="operate" action={action} onClick={() => action.run(dismiss)}>
          Dismiss
        </WriteButton>
      )}
    </section>
  )
}

function Wait({ call }: { call: Call }): VNode {
  const deadline = decisionDueOf(call)
  const forwardingError = forwardingErrorOf(call)
  return (
    <>
      <h2>Waiting for {awaitedBy(call)}</h2>
      <p>
        Open for <Elapsed since={startOf(call)} />
        {deadline && (
          <>
            {' · '}
            <Countdown deadline={deadline} />
          </>
        )}
      </p>
      {forwardingError && !mishapOf(call) && <p>{forwardingError}</p>}
      {isDismissable(call) && !forwardingError && (
        <p>It should have ended by now. It may be stuck, or its last event may not have arrived.</p>
      )}
    </>
  )
}

function Ending({ call }: { call: Call }): VNode {
  const ms = executionMsOf(call)
  const mishap = mishapOf(call)
  return (
    <>
      <h2>
        {(mishap ?? STATUS_TERMS[call.status]).label}
        {ms !== null && ` after ${duration(ms)}`}
      </h2>
      {mishap && call.status === 'COMPLETED' && (
        <p>The model was sent an explanation as its result, which the platform records as completed.</p>
      )}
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
