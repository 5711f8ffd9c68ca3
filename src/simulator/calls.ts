import { randomUUID } from 'node:crypto'
import type { EventStatus } from '../platform/wire.ts'
import { CLIENT_SERVER_ID, STATUS_PREFIX } from '../platform/wire.ts'

export type JsonObject = Record<string, unknown>

/** A tool call as the platform knows it. What is undefined stays off the wire. */
export interface SimulatedCall {
  conversationKey: string | undefined
  runId: string | undefined
  userId: string | undefined
  id: string
  name: string
  serverId: string | undefined
  argumentsJson: JsonObject | undefined
}

/** Documented. */
export interface ClientToolResult {
  toolCallId: string
  toolName: string
  resultJson?: JsonObject | undefined
  error?: unknown
}

/** Observed in a public client. */
export interface Submission {
  conversationKey: string | undefined
  runId?: string | undefined
  results: ClientToolResult[]
}

/** A call that the platform runs itself, in a conversation of its own unless `details` names one. */
export function serverCall(details: Partial<SimulatedCall> = {}): SimulatedCall {
  return {
    conversationKey: randomUUID(),
    runId: 'run_1',
    userId: 'user_1',
    id: `call_${randomUUID().slice(0, 8)}`,
    name: 'search_docs',
    serverId: 'knowledge-tools',
    argumentsJson: { query: 'refund policy' },
    ...details,
  }
}

/** A call that waits for its client to submit a result. */
export function clientCall(details: Partial<SimulatedCall> = {}): SimulatedCall {
  return serverCall({ name: 'lookup_order', serverId: CLIENT_SERVER_ID, argumentsJson: { order: 'A-1' }, ...details })
}

/** The platform's ToolCall. */
export function wireCall({ id, name, serverId, argumentsJson }: SimulatedCall, status: EventStatus): JsonObject {
  return { id, name, serverId, argumentsJson, status: STATUS_PREFIX + status }
}

/** The ToolCall of one that awaits approval. */
export function wireApproval(call: SimulatedCall, deadline: Date): JsonObject {
  return { ...wireCall(call, 'REQUIRES_CONFIRMATION'), requiresApprovalAt: deadline.toISOString() }
}

export function resultFor(call: SimulatedCall, resultJson?: JsonObject): ClientToolResult {
  return { toolCallId: call.id, toolName: call.name, resultJson }
}

/** The body that submits one call's result. Without `resultJson`, the platform records a failure. */
export function submissionFor(call: SimulatedCall, resultJson?: JsonObject): Submission {
  return { conversationKey: call.conversationKey, runId: call.runId, results: [resultFor(call, resultJson)] }
}
