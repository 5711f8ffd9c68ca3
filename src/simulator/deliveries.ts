import { randomUUID } from 'node:crypto'
import type { TerminalStatus } from '../platform/wire.ts'
import { APPROVAL_EVENT, COMPLETED_EVENT, STARTED_EVENT } from '../platform/wire.ts'
import { type JsonObject, type SimulatedCall, wireApproval, wireCall } from './calls.ts'

/** The payload is documented. The envelope around it is a guess: the one that toolhook reads by default. */
export interface Delivery {
  eventType: string
  eventId: string
  timestamp: string
  context: Pick<SimulatedCall, 'conversationKey' | 'runId' | 'userId'>
  payload: { toolCall: JsonObject; executionTimeMs?: string | undefined }
}

export interface Ending {
  status: TerminalStatus
  resultJson?: JsonObject | undefined
  /** A guess: the field's name and type are not documented. */
  endReason?: unknown
  executionTimeMs?: number | undefined
}

export function started(call: SimulatedCall, at: Date = new Date()): Delivery {
  return envelope(STARTED_EVENT, call, { toolCall: wireCall(call, 'EXECUTING') }, at)
}

export function approvalRequired(call: SimulatedCall, deadline: Date, at: Date = new Date()): Delivery {
  return envelope(APPROVAL_EVENT, call, { toolCall: wireApproval(call, deadline) }, at)
}

export function ended(call: SimulatedCall, ending: Ending, at: Date = new Date()): Delivery {
  const { status, resultJson, endReason, executionTimeMs } = ending
  const toolCall = { ...wireCall(call, status), resultJson, endReason }
  return envelope(COMPLETED_EVENT, call, { toolCall, executionTimeMs: executionTimeMs?.toString() }, at)
}

export function completed(call: SimulatedCall, resultJson: JsonObject = { ok: true }): Delivery {
  return ended(call, { status: 'COMPLETED', resultJson, executionTimeMs: 240 })
}

function envelope(eventType: string, call: SimulatedCall, payload: Delivery['payload'], at: Date): Delivery {
  const { conversationKey, runId, userId } = call
  const context = { conversationKey, runId, userId }
  return { eventType, eventId: `evt_${randomUUID()}`, timestamp: at.toISOString(), context, payload }
}
