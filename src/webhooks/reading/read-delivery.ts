import { attempt, decodeBody, parseJson, Unreadable } from '../../support/json/parse.ts'
import type { Delivery, Reading } from '../delivery.ts'
import { Batch, MAX_BATCH_EVENTS } from './batch.ts'
import type { Unpacked } from './read-event.ts'
import { readEvent } from './read-event.ts'
import type { Rules } from './rules.ts'

function orUnreadable<Value>(delivery: Delivery, read: () => Value): Value | Reading {
  const value = attempt(read)
  return value instanceof Unreadable ? { kind: 'unreadable', delivery, reason: value.message } : value
}

export function unpack(delivery: Delivery): Unpacked {
  const body = parseJson(decodeBody(delivery.bytes))
  return { delivery, body, wrapper: delivery.batch ? parseJson(delivery.batch.wrapper) : undefined }
}

export function readUnpacked(rules: Rules, unpacked: Unpacked): Reading {
  return orUnreadable(unpacked.delivery, () => readEvent(rules, unpacked))
}

export function readDelivery(rules: Rules, delivery: Delivery): Reading | Batch {
  return orUnreadable(delivery, () => {
    const unpacked = unpack(delivery)
    return Batch.in(rules, delivery, unpacked.body) ?? readEvent(rules, unpacked)
  })
}

/** As a request to /webhooks is read: a batch gives a list, unless it is too long. */
export function readLive(rules: Rules, delivery: Delivery): Reading | Reading[] {
  const content = readDelivery(rules, delivery)
  if (content.kind !== 'batch') return content
  const readings = readEach(rules, content)
    .take(MAX_BATCH_EVENTS + 1)
    .toArray()
  if (readings.length <= MAX_BATCH_EVENTS) return readings
  return {
    kind: 'unreadable',
    delivery,
    reason: `the batch has over ${MAX_BATCH_EVENTS} events; a replay takes any number`,
  }
}

/** Reads each event only when it is asked for. */
export function readEach(rules: Rules, batch: Batch): IteratorObject<Reading> {
  return batch.elements().map((element) => readUnpacked(rules, element))
}
