import type { VNode } from 'preact'
import type { Call } from '../../api/types.ts'
import { links } from '../../state/route.ts'
import { CopyButton } from '../../ui/copy-button.tsx'
import { Card } from '../../ui/layout.tsx'

export function Facts({ call }: { call: Call }): VNode {
  return (
    <Card title="Details">
      <dl class="facts">
        <Fact name="Tool" value={call.toolName} linkTo={(toolName) => links.calls({ toolName })} />
        <Fact name="Server" value={call.serverId} />
        <Fact name="Conversation" value={call.conversationKey} linkTo={links.conversation} />
        <Fact name="Run" value={call.runId} linkTo={(runId) => links.calls({ runId })} />
        <Fact name="User" value={call.userId} linkTo={(userId) => links.calls({ userId })} />
        <Fact name="Call ID" value={call.toolCallId} />
        <Fact name="Key" value={call.key} />
      </dl>
    </Card>
  )
}

interface FactProps {
  name: string
  value: string | null
  linkTo?: (value: string) => string
}

function Fact({ name, value, linkTo }: FactProps): VNode | null {
  if (value === null) return null
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        <code>{linkTo ? <a href={linkTo(value)}>{value}</a> : value}</code>
        <CopyButton text={value} what={name.toLowerCase()} />
      </dd>
    </div>
  )
}
