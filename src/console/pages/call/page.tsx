import type { VNode } from 'preact'
import type { EventView } from '../../../calls/schemas.ts'
import type { Call } from '../../api/types.ts'
import { useResource } from '../../api/use-resource.ts'
import { links } from '../../state/route.ts'
import { isHeld } from '../../text/explain.ts'
import { dateAndTime, preciseTime } from '../../text/format.ts'
import { ANOMALY_TERMS, EXECUTION_TERMS, UNNAMED_TOOL } from '../../text/terms.ts'
import { Badge, StatusBadge } from '../../ui/badges.tsx'
import { Disclosure } from '../../ui/disclosure.tsx'
import { Empty, Loaded, Notice } from '../../ui/feedback.tsx'
import { Icon } from '../../ui/icon.tsx'
import { JsonView } from '../../ui/json-view.tsx'
import { Card, Page } from '../../ui/layout.tsx'
import { Decision } from '../approvals/decision.tsx'
import { HeldArguments } from '../approvals/held-arguments.tsx'
import { Execution } from './execution.tsx'
import { Facts } from './facts.tsx'
import { Forwarding } from './forwarding.tsx'
import { Timeline } from './timeline.tsx'
import { Verdict } from './verdict.tsx'

export function CallPage({ callKey }: { callKey: string }): VNode {
  const call = useResource<Call>(`v1/calls/${encodeURIComponent(callKey)}`)
  if (call.error?.status === 404) {
    return (
      <Page title="Call not found">
        <div class="card">
          <Empty icon="search" title="No call has this key">
            It may have passed RETENTION or been erased, or a replay moved it to its conversation. Look for it among the{' '}
            <a href={links.calls()}>calls</a>.
          </Empty>
        </div>
      </Page>
    )
  }
  return <Loaded from={call}>{(data) => <CallDetail call={data} />}</Loaded>
}

function CallDetail({ call }: { call: Call }): VNode {
  const { execution } = call
  const needsPerson = isHeld(call) || Boolean(execution?.decision) || execution?.state === 'expired'
  const badges = (
    <>
      <StatusBadge status={call.status} />
      {execution && <Badge {...EXECUTION_TERMS[execution.state]} />}
      {call.overdue && <Badge label="Overdue" tone="late" />}
    </>
  )
  const toConversation = call.conversationKey && (
    <a class="button" href={links.conversation(call.conversationKey)}>
      <Icon name="waterfall" /> View conversation
    </a>
  )
  const argumentsCard = (
    <Card title="Arguments">
      {needsPerson ? <HeldArguments call={call} /> : <JsonView text={call.argumentsJson} what="arguments" />}
      {needsPerson && <Decision call={call} />}
    </Card>
  )
  const subtitle = `${call.isClientTool ? 'Client' : 'Server'} tool, first seen ${dateAndTime(call.createdAt)}`
  return (
    <Page title={call.toolName ?? UNNAMED_TOOL} badges={badges} subtitle={subtitle} actions={toConversation}>
      <Verdict call={call} />
      {call.anomalies.map((anomaly) => (
        <Notice key={anomaly} tone="late">
          <strong>{ANOMALY_TERMS[anomaly].label}.</strong> {ANOMALY_TERMS[anomaly].meaning}
        </Notice>
      ))}
      <div class="with-aside">
        <div class="stack">
          {needsPerson && argumentsCard}
          {execution && <Execution execution={execution} />}
          {call.submission && <Forwarding call={call} submission={call.submission} />}
          {!needsPerson && argumentsCard}
          <Card title="Result">
            {call.resultJson ? (
              <JsonView text={call.resultJson} what="result" />
            ) : (
              <p class="card-text muted">
                {call.phase === 'terminal' ? 'The platform reported no result.' : 'The call has not ended yet.'}
              </p>
            )}
          </Card>
          <Deliveries events={call.events ?? []} />
        </div>
        <div class="stack">
          <Timeline call={call} />
          <Facts call={call} />
        </div>
      </div>
    </Page>
  )
}

function Deliveries({ events }: { events: EventView[] }): VNode {
  return (
    <Card title="Raw deliveries">
      {events.length === 0 && (
        <p class="card-text muted">
          No event has arrived. The call is known only by its result, or by the platform’s listing.
        </p>
      )}
      {events.map(({ name, id, receivedAt, body }) => (
        <Disclosure
          key={`${name} ${id} ${receivedAt}`}
          name={`${name} ${id} ${receivedAt}`}
          summary={
            <>
              <code class="clip">{name}</code>
              <span class="clip muted event-id">{id}</span>
              <time class="muted" dateTime={receivedAt} title="When it arrived">
                {preciseTime(receivedAt)}
              </time>
            </>
          }
        >
          <JsonView text={body} what="delivery" />
        </Disclosure>
      ))}
    </Card>
  )
}
