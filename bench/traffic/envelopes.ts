import { APPROVAL_EVENT, COMPLETED_EVENT, STARTED_EVENT, STATUS_PREFIX } from '../../src/platform/wire.ts'
import type { Call } from './calls.ts'

export interface CallEvent {
  id: string
  call: Call
  isTerminal: boolean
}

/** Writes an event's body. Templates, rather than JSON.stringify, keep signing millions of them quick. */
export type Envelope = (event: CallEvent) => string

let stamp = { at: 0, text: '' }

/** Recent, since a tool that started long ago is not run, but not written anew for each event. */
function time(): string {
  if (Date.now() - stamp.at > 1000) stamp = { at: Date.now(), text: new Date().toISOString() }
  return stamp.text
}

function nameOf({ call, isTerminal }: CallEvent): string {
  if (isTerminal) return COMPLETED_EVENT
  return call.requiresApprovalAt ? APPROVAL_EVENT : STARTED_EVENT
}

function payloadFields({ call, isTerminal }: CallEvent): string {
  const identity = `"id":"${call.id}","name":"${call.name}","serverId":"${call.serverId}"`
  const upToStatus = `"toolCall":{${identity},"argumentsJson":${call.argumentsJson},"status":"${STATUS_PREFIX}`
  if (isTerminal) {
    return `${upToStatus}${call.outcome}","resultJson":${call.resultJson}},"executionTimeMs":"${call.executionTimeMs}"`
  }
  if (!call.requiresApprovalAt) return `${upToStatus}EXECUTING"}`
  return `${upToStatus}REQUIRES_CONFIRMATION","requiresApprovalAt":"${call.requiresApprovalAt}"}`
}

function contextFields({ call }: CallEvent): string {
  return `"conversationKey":"${call.conversationKey}","runId":"${call.runId}","userId":"${call.userId}"`
}

export const usualEnvelope: Envelope = (event) =>
  `{"eventType":"${nameOf(event)}","eventId":"${event.id}","timestamp":"${time()}",` +
  `"context":{${contextFields(event)}},"payload":{${payloadFields(event)}}}`

export const cloudEventsEnvelope: Envelope = (event) =>
  `{"specversion":"1.0","source":"/agents","type":"${nameOf(event)}","id":"${event.id}","time":"${time()}",` +
  `"data":{${contextFields(event)},${payloadFields(event)}}}`

export const noEnvelope: Envelope = (event) => `{${contextFields(event)},${payloadFields(event)}}`

export const snakeCaseEnvelope: Envelope = (event) =>
  usualEnvelope(event).replace(/"\w+":/g, (key) => key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`))
