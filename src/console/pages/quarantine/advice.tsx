import type { VNode } from 'preact'
import type { Advice, AdviceList, Suggestion } from '../../../webhooks/advice/schemas.ts'
import { plural } from '../../text/format.ts'
import { Command } from '../../ui/command.tsx'
import { CopyButton } from '../../ui/copy-button.tsx'
import { Card } from '../../ui/layout.tsx'

const FATES: Record<Advice['outcome'], string> = {
  recorded: 'be recorded',
  no_conversation: 'be recorded, but without a conversation',
  ignored: 'be ignored, as another kind of event',
  quarantined: 'stay here',
}

function hasRemedy({ suggestions, conversationChoices, ignore, outcome }: Advice): boolean {
  return suggestions.length + conversationChoices.length > 0 || ignore !== null || outcome === 'recorded'
}

/** What to set so that the newest deliveries are read. */
export function Suggestions({ advice }: AdviceList): VNode | null {
  const useful = advice.filter(hasRemedy)
  if (useful.length === 0) return null
  return (
    <Card title="What to do">
      {useful.map(({ deliveryIds, callKeys, ...advice }) => {
        const subjects = [
          deliveryIds.length > 0 && plural(deliveryIds.length, 'delivery', 'deliveries'),
          callKeys.length > 0 && `${plural(callKeys.length, 'call')} without a conversation`,
        ]
        return (
          <div key={deliveryIds[0] ?? callKeys[0]} class="advice">
            <h3>For {subjects.filter(Boolean).join(' and ')}</h3>
            <Remedies advice={advice} />
          </div>
        )
      })}
      <p class="card-note muted">
        These go by the names of fields in the newest deliveries, so check what each one finds. A replay discards
        nothing.
      </p>
    </Card>
  )
}

function Remedies({ advice }: { advice: Advice }): VNode {
  const { suggestions, conversationChoices, ignore, outcome, reason } = advice
  return (
    <>
      {ignore && (
        <>
          <p>
            If <code>{ignore.eventName}</code> is not about a call’s start or end, ignore it from now on:
          </p>
          <Command text={ignore.line} what="the setting" />
        </>
      )}
      {suggestions.length > 0 && (
        <>
          <p>
            {ignore ? 'Otherwise, add' : 'Add'} this to toolhook’s <code>.env</code> or environment, restart it, and
            replay:
          </p>
          <Command text={suggestions.map(({ line }) => line).join('\n')} what="the settings" />
          <dl class="findings">
            {suggestions
              .filter(({ place, finds }) => finds !== place)
              .map(({ setting, finds }) => (
                <div key={setting}>
                  <dt>{setting} finds</dt>
                  <dd>{finds}</dd>
                </div>
              ))}
          </dl>
          <p>
            Each would then {FATES[outcome]}
            {reason && `: ${reason}`}.
          </p>
        </>
      )}
      {suggestions.length === 0 && outcome === 'recorded' && <p>The present settings read these. Press Replay all.</p>}
      {conversationChoices.length > 0 && <ConversationChoices choices={conversationChoices} />}
    </>
  )
}

function ConversationChoices({ choices }: { choices: Suggestion[] }): VNode {
  return (
    <>
      <p>If one of these values is the conversation, add its setting, restart, and replay:</p>
      <dl class="findings">
        {choices.map(({ line, finds }) => (
          <div key={line}>
            <dt>{finds}</dt>
            <dd>
              <code>{line}</code>
              <CopyButton text={line} what={line} />
            </dd>
          </div>
        ))}
      </dl>
    </>
  )
}
