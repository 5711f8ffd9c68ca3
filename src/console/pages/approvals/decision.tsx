import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { usePermission } from '../../api/access.ts'
import { requestJson } from '../../api/client.ts'
import type { Call } from '../../api/types.ts'
import { useAction } from '../../api/use-action.ts'
import { awaitsApproval, isDismissable, isHeld } from '../../text/explain.ts'
import { capitalized } from '../../text/format.ts'
import { EXECUTION_TERMS, STATUS_TERMS, type Term } from '../../text/terms.ts'
import { Icon } from '../../ui/icon.tsx'
import { Ago } from '../../ui/time.tsx'
import { Refusal, WriteButton } from '../../ui/write-button.tsx'

const LONGEST_REASON = 1000

interface Fate extends Term {
  at?: string
  note?: string | null
}

const GONE: Fate = { label: 'Gone', tone: 'quiet', note: 'toolhook no longer has this call.' }

/** What became of an approval, if it is over. */
function fateOf(call: Call): Fate | undefined {
  if (awaitsApproval(call)) return undefined
  const { execution, status } = call
  if (execution?.decision) {
    const { approved, by, at, reason } = execution.decision
    const { label, tone } = EXECUTION_TERMS[execution.state]
    if (!approved) return { label: `Denied by ${by}`, tone, at, note: reason }
    const note = execution.reason ? `${label}: ${execution.reason}` : label
    return { label: `Approved by ${by}`, tone: execution.reason ? 'late' : 'good', at, note }
  }
  if (execution) {
    const { meaning, ...term } = EXECUTION_TERMS[execution.state]
    return { ...term, note: capitalized(execution.reason ?? meaning) }
  }
  return call.dismissed
    ? { label: 'Dismissed', tone: 'quiet' }
    : { ...STATUS_TERMS[status], note: 'The call has ended.' }
}

/** What can be done about an approval, and then what came of it. Both take the same room, so that nothing moves. */
export function Decision({ call: listed, isGone = false }: { call: Call; isGone?: boolean }): VNode {
  const [answered, setAnswered] = useState<Call>()
  const [reason, setReason] = useState('')
  const action = useAction()
  const { isAllowed } = usePermission('operate')
  const outcome = useRef<HTMLParagraphElement>(null)
  // The answer to a write comes sooner than the next refresh.
  const call = awaitsApproval(listed) ? (answered ?? listed) : listed
  const fate = isGone ? GONE : fateOf(call)
  const isDecidedHere = call.execution !== null

  useEffect(() => {
    if (answered) outcome.current?.focus({ preventScroll: true })
  }, [answered])

  const post = (route: string, json?: object) => () =>
    action.run(
      async () => void setAnswered(await requestJson(`v1/calls/${call.key}/${route}`, { method: 'POST', json })),
    )

  return (
    <footer class="decision">
      <div class="decision-controls" inert={fate !== undefined}>
        {isDecidedHere ? (
          <>
            {isAllowed && (
              <input
                aria-label="Reason"
                placeholder="If you deny, tell the model why"
                maxLength={LONGEST_REASON}
                value={reason}
                onInput={(event) => setReason(event.currentTarget.value)}
              />
            )}
            <Refusal needs="operate" />
            <WriteButton
              needs="operate"
              action={action}
              look="danger"
              onClick={post('decision', { approve: false, reason })}
            >
              <Icon name="cross" /> Deny
            </WriteButton>
            <WriteButton
              needs="operate"
              action={action}
              look="primary"
              onClick={post('decision', { approve: true, reason })}
            >
              <Icon name="check" /> Approve
            </WriteButton>
          </>
        ) : (
          <>
            <span class="muted">This approval is the platform’s own, so it is decided there.</span>
            {isDismissable(call) ? (
              <WriteButton needs="operate" action={action} onClick={post('dismiss')}>
                Dismiss
              </WriteButton>
            ) : (
              <ReviewLink call={call} />
            )}
          </>
        )}
      </div>
      {fate && (
        <p ref={outcome} class={`decision-outcome ${fate.tone}`} role="status" tabIndex={-1}>
          <span>
            <strong class="tinted">{fate.label}</strong> <span class="muted">{fate.at && <Ago time={fate.at} />}</span>
          </span>
          <span class="clip">{fate.note}</span>
        </p>
      )}
    </footer>
  )
}

/** To where the platform's own approval is decided. */
export function ReviewLink({ call }: { call: Call }): VNode | null {
  if (!call.approvalUrl || isHeld(call)) return null
  return (
    <a class="button" href={call.approvalUrl} target="_blank" rel="noreferrer">
      Review <Icon name="outward" />
    </a>
  )
}
