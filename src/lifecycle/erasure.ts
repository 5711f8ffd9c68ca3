// What stays of an erased call: enough for the rules of placing to know its events, and none of its text.
import type { Span } from '../support/json/scan.ts'
import { EMPTY_OBJECT } from '../support/json/values.ts'
import type { Call, Erased } from './call.ts'
import { asHeldBy, newCall } from './call.ts'
import type { CallEvent } from './event.ts'
import { sealed } from './event.ts'
import { sealOf } from './seal.ts'

const NOWHERE: Span = [0, 0]

function erasedEvent(event: CallEvent, key: string): CallEvent {
  return {
    ...sealed(event, key),
    name: '',
    id: null,
    serverId: null,
    body: '',
    toolCallSpan: NOWHERE,
    argumentsSpan: event.argumentsSpan && NOWHERE,
    resultSpan: null,
    endReasonSpan: null,
    deadline: null,
    arrival: null,
  }
}

export function markerOf(call: Call, erased: Erased, now: number): Call {
  const { key } = erased
  const { listedArguments, masking } = call
  const listedSeal = listedArguments === null ? null : (masking?.listedSeal ?? sealOf(key, listedArguments))
  const subject = {
    conversationKey: null,
    userId: null,
    toolCallId: asHeldBy({ erased }, call.toolCallId),
    toolName: asHeldBy({ erased }, call.toolName),
    runId: asHeldBy({ erased }, call.isRunGuessed ? null : call.runId),
  }
  return {
    ...newCall(call.key, subject, call.sharesId, now),
    events: call.events.map((event) => erasedEvent(event, key)),
    listedArguments: listedSeal && EMPTY_OBJECT,
    masking: { fingerprints: [], listedSeal, realArguments: null },
    wasListed: call.wasListed,
    erased,
  }
}

/** A marker takes note of a late event, or it would go on taking those of later calls. */
export function markerWith(marker: Call, event: CallEvent): Call {
  const { key } = marker.erased as Erased
  return { ...marker, events: [...marker.events, erasedEvent(event, key)] }
}
