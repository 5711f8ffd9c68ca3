import type { VNode } from 'preact'
import type { Call } from '../../api/types.ts'
import { preview } from '../../json/layout.ts'
import type { Aim } from '../../state/aim.ts'
import { links } from '../../state/route.ts'
import { mainReasonOf, mishapOf } from '../../text/explain.ts'
import { Flags, StatusBadge } from '../../ui/badges.tsx'
import { Ago, CallDuration } from '../../ui/time.tsx'
import { ToolName } from '../../ui/tool-name.tsx'

export function CallTable({ calls, aim }: { calls: Call[]; aim: Aim }): VNode {
  return (
    <div class="card">
      <table class="table calls" aria-label="Calls" {...aim.listeners}>
        <thead>
          <tr>
            <th class="cell-status">Status</th>
            <th class="cell-tool">Tool</th>
            <th class="cell-detail">Arguments, or why it failed</th>
            <th class="cell-conversation">Conversation</th>
            <th class="cell-duration numeric">Duration</th>
            <th class="cell-seen numeric">First seen</th>
          </tr>
        </thead>
        <tbody>
          {calls.map((call) => (
            <CallRow key={call.key} call={call} />
          ))}
        </tbody>
      </table>
    </div>
  )
}

function CallRow({ call }: { call: Call }): VNode {
  const mishap = mishapOf(call)
  return (
    <tr>
      <td class="cell-status">
        <StatusBadge status={call.status} />
      </td>
      <td class="cell-tool">
        <a class="row-link" href={links.call(call.key)}>
          <ToolName name={call.toolName} />
        </a>
      </td>
      <td class="cell-detail">
        <span class="with-flags">
          <Flags call={call} />
          {mishap ? (
            <span class={`clip tinted ${mishap.tone}`}>{mainReasonOf(call)}</span>
          ) : (
            <code class="clip muted">{preview(call.argumentsJson)}</code>
          )}
        </span>
      </td>
      <td class="cell-conversation">
        {call.conversationKey && (
          <a class="quiet-link" href={links.conversation(call.conversationKey)}>
            {call.conversationKey}
          </a>
        )}
      </td>
      <td class="cell-duration numeric">
        <CallDuration call={call} />
      </td>
      <td class="cell-seen numeric muted">
        <Ago time={call.createdAt} />
      </td>
    </tr>
  )
}
