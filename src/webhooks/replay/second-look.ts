// What a replay does with a stored call, once the present settings have read its events again.

import type { Call } from '../../lifecycle/call.ts'
import { endingOf, openingOf } from '../../lifecycle/call.ts'
import type { CallEvent } from '../../lifecycle/event.ts'
import { isSameEvent } from '../../lifecycle/event.ts'
import { placeEvent } from '../../lifecycle/place-event.ts'
import type { EventReading } from '../delivery.ts'
import { digestOfReading } from '../delivery.ts'
import type { KeptDelivery } from '../quarantine/kept-delivery.ts'
import { readDelivery, readEach } from '../reading/read-delivery.ts'
import type { Rules } from '../reading/rules.ts'

export function deliveryOf({ body, arrival, receivedAt }: CallEvent): Omit<KeptDelivery, 'id' | 'callKey'> {
  return { bytes: Buffer.from(body), headers: arrival?.headers ?? {}, batch: arrival?.batch ?? null, receivedAt }
}

/** Read again, a masked event would be another event, and could be paired with the wrong call. */
const isMasked = ({ events }: Call): boolean => events.some(({ seal }) => seal !== null)

/** Whether deleting it and recording its events again would lose nothing. */
export function isWhollyReplayed(call: Call): boolean {
  const { events, submission, execution, wasListed } = call
  return (
    !submission &&
    !execution &&
    !wasListed &&
    !isMasked(call) &&
    events.length > 0 &&
    events.every(({ arrival }) => arrival?.replayedAs)
  )
}

function lacksSomething({ runId, userId, events }: Call): boolean {
  const isBare = ({ id, occurredAt, receivedAt }: CallEvent): boolean => id === null || occurredAt === receivedAt
  return runId === null || userId === null || events.some(isBare)
}

type Readings = ReadonlyMap<CallEvent, EventReading>

function readAgain(rules: Rules, { events }: Call): Readings {
  const readings = new Map<CallEvent, EventReading>()
  for (const event of events) {
    const content = readDelivery(rules, deliveryOf(event))
    // It is a batch now if ENVELOPE_PAYLOAD used to point into its array.
    const [reading, another] = content.kind === 'batch' ? readEach(rules, content) : [content]
    if (reading?.kind === 'event' && !another) readings.set(event, reading)
  }
  return readings
}

/** The call itself, if there is nothing to add. As when it was recorded, conflicts say nothing of the run or the user. */
function filledIn(call: Call, readings: Readings): Call {
  const subjects = [openingOf(call), endingOf(call)].map((event) => event && readings.get(event)?.subject)
  const runId = call.runId ?? subjects[0]?.runId ?? subjects[1]?.runId ?? null
  const userId = call.userId ?? subjects[0]?.userId ?? subjects[1]?.userId ?? null
  const events = call.events.map((event) => {
    const found = readings.get(event)?.event ?? event
    const id = event.id ?? found.id
    const occurredAt = event.occurredAt === event.receivedAt ? found.occurredAt : event.occurredAt
    return id === event.id && occurredAt === event.occurredAt ? event : { ...event, id, occurredAt }
  })
  const isSame = runId === call.runId && userId === call.userId && events.every((event, n) => event === call.events[n])
  return isSame ? call : { ...call, runId, userId, events }
}

/** `move` and `redo` both record its events anew; `move` is for a call that gains its conversation. */
export type Remedy = { readonly kind: 'move' | 'redo' } | { readonly kind: 'fill'; readonly call: Call }

export function remedyFor(rules: Rules, call: Call): Remedy | undefined {
  if (call.erased) return undefined
  const isReplayed = isWhollyReplayed(call)
  if (!isReplayed && call.conversationKey !== null && !lacksSomething(call)) return undefined
  const readings = readAgain(rules, call)
  if (
    call.conversationKey === null &&
    !isMasked(call) &&
    readings.values().some(({ subject }) => subject.conversationKey !== null)
  )
    return { kind: 'move' }
  if (isReplayed) {
    const isMisread = readings.entries().some(([event, now]) => digestOfReading(now) !== event.arrival?.replayedAs)
    return isMisread ? { kind: 'redo' } : undefined
  }
  const filled = filledIn(call, readings)
  return filled === call ? undefined : { kind: 'fill', call: filled }
}

/**
 * The calls among `known` that were recorded without an event that came before some of theirs. The order of events
 * decides which pair up and which stands, so these are recorded anew.
 */
export function recordedTooEarly(known: readonly Call[], { subject, event, delivery }: EventReading): Call[] {
  const isLater = (held: CallEvent): boolean =>
    (held.receivedAt - event.receivedAt || (held.arrival?.batch?.index ?? 0) - (delivery.batch?.index ?? 0)) > 0
  const { verdict, call: holder } = placeEvent(known, subject, event) ?? {}
  const isRepeat = verdict === 'duplicate' && holder?.events.some((held) => !isLater(held) && isSameEvent(held, event))
  return isRepeat ? [] : known.filter((call) => isWhollyReplayed(call) && call.events.some(isLater))
}
