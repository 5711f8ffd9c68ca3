import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { MASK } from '../../../support/masking/mask.ts'
import { requestJson } from '../../api/client.ts'
import type { Call } from '../../api/types.ts'
import { useAction } from '../../api/use-action.ts'
import { isHeld } from '../../text/explain.ts'
import { JsonView } from '../../ui/json-view.tsx'
import { WriteButton } from '../../ui/write-button.tsx'

/** All that a person decides about. What is revealed is kept nowhere else, so it goes with the page. */
export function HeldArguments({ call }: { call: Call }): VNode {
  const [revealed, setRevealed] = useState<string>()
  // The row stays after a decision, so that nothing moves.
  const [wasHeld] = useState(isHeld(call))
  const action = useAction()
  const real = isHeld(call) ? revealed : undefined

  async function reveal(): Promise<undefined> {
    const answer = await requestJson<Pick<Call, 'argumentsJson'>>(`v1/calls/${call.key}/reveal`, { method: 'POST' })
    setRevealed(answer.argumentsJson)
  }

  return (
    <>
      <JsonView text={real ?? call.argumentsJson} what="arguments" unclipped />
      {(wasHeld || isHeld(call)) && call.argumentsJson.includes(MASK) && (
        <div class="card-note spread reveal">
          <span class="muted">
            {real ? 'These are the real values.' : 'Some values are masked. Revealing them is logged with your name.'}
          </span>
          {isHeld(call) && (
            <WriteButton
              needs="operate"
              action={action}
              onClick={() => (real ? setRevealed(undefined) : action.run(reveal))}
            >
              {real ? 'Hide' : 'Reveal'}
            </WriteButton>
          )}
        </div>
      )}
    </>
  )
}
