// Brings the calls that were sent, those that toolhook shows and those that a peer holds into one form.
import type { CallView } from '../../src/calls/schemas.ts'
import { COMPLETED_EVENT, STATUS_PREFIX } from '../../src/platform/wire.ts'
import type { Server } from '../lab/server.ts'
import { getJsonLines, getPages } from '../load/client.ts'
import { KEPT_PATH, type ToolCallEvent } from '../peers/common.ts'
import type { Workload } from '../traffic/workload.ts'

export type CallFacts = [
  names: unknown[],
  argumentsJson: unknown,
  hasStart: boolean,
  end: [status: string, resultJson: unknown, executionTimeMs: unknown] | null,
]

/** Every call that the first `count` deliveries tell of. */
export function* sentCalls({ call, turn }: Workload, count: number): Iterable<CallFacts> {
  const [started, ended] = [new Set<number>(), new Set<number>()]
  for (let index = 0; index < count; index++) {
    const { number, isTerminal } = turn(index)
    ;(isTerminal ? ended : started).add(number)
  }
  for (const number of started.union(ended)) {
    const sent = call(number)
    yield [
      [sent.conversationKey, sent.runId, sent.userId, sent.id, sent.name, sent.serverId],
      JSON.parse(sent.argumentsJson),
      started.has(number),
      ended.has(number) ? [sent.outcome, JSON.parse(sent.resultJson), String(sent.executionTimeMs)] : null,
    ]
  }
}

export function factsOf(view: CallView): CallFacts {
  return [
    [view.conversationKey, view.runId, view.userId, view.toolCallId, view.toolName, view.serverId],
    view.argumentsJson,
    !view.anomalies.includes('missing_pre_terminal'),
    view.phase === 'terminal' ? [view.status, view.resultJson, view.executionTimeMs] : null,
  ]
}

export async function* callsOfToolhook(server: Server, filters = {}): AsyncIterable<CallFacts> {
  for await (const calls of getPages(server.url, { limit: '500', ...filters })) yield* calls.map(factsOf)
}

export async function* callsOfPeer(peer: Server): AsyncIterable<CallFacts> {
  for await (const events of getJsonLines<[ToolCallEvent, ...ToolCallEvent[]]>(peer.url + KEPT_PATH)) {
    const [{ context, payload }] = events
    const { id, name, serverId, argumentsJson } = payload.toolCall
    const end = events.find(({ eventType }) => eventType === COMPLETED_EVENT)?.payload
    yield [
      [context.conversationKey, context.runId, context.userId, id, name, serverId],
      argumentsJson,
      events.some(({ eventType }) => eventType !== COMPLETED_EVENT),
      end ? [end.toolCall.status.replace(STATUS_PREFIX, ''), end.toolCall.resultJson, end.executionTimeMs] : null,
    ]
  }
}
