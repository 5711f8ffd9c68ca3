// A replay first returns to quarantine all that it would now record otherwise, and then records the quarantine in order
// of receipt. So its calls follow from the deliveries and the present settings alone. A delivery leaves quarantine only
// once it is in a call, and recording it twice is harmless: a replay may be cut short, or meet another.

import type { Reading } from '../delivery.ts'
import { leftoverOf, type Quarantine } from '../quarantine/quarantine.ts'
import type { Quarantined } from '../quarantine/records.ts'
import { isReturned } from '../quarantine/records.ts'
import type { ReplayReport } from '../quarantine/schemas.ts'
import { type Batch, MAX_BATCH_EVENTS } from '../reading/batch.ts'
import { readDelivery, readEach } from '../reading/read-delivery.ts'
import type { Rules } from '../reading/rules.ts'
import type { Recorder } from '../recorder.ts'
import type { Recall } from './recall.ts'

function* inChunks<Item>(items: IteratorObject<Item>): Iterable<Item[]> {
  let chunk: Item[] = []
  for (const item of items) {
    if (chunk.push(item) < MAX_BATCH_EVENTS) continue
    yield chunk
    chunk = []
  }
  yield chunk
}

/** Reads again, under the present settings, all that earlier settings may have misread. */
export class Replay {
  readonly #rules: Rules
  readonly #recall: Recall
  readonly #recorder: Recorder
  readonly #quarantine: Quarantine

  constructor(rules: Rules, recall: Recall, recorder: Recorder, quarantine: Quarantine) {
    this.#rules = rules
    this.#recall = recall
    this.#recorder = recorder
    this.#quarantine = quarantine
  }

  async run(): Promise<ReplayReport> {
    const { moved, corrected } = await this.#recall.misreadCalls()
    do await this.#recall.falseDuplicates()
    while (await this.#makeWay())
    const replayed = await this.#release()
    return {
      replayed,
      remaining: await this.#quarantine.count(),
      ignored: await this.#countIgnored(),
      moved,
      corrected,
    }
  }

  async *#pages(): AsyncIterable<Map<Quarantined, Reading | Batch>> {
    for await (const { found } of this.#quarantine.oldestFirst())
      yield new Map(found.map(({ value }) => [value, readDelivery(this.#rules, value)]))
  }

  async #makeWay(): Promise<boolean> {
    let hasTakenApart = false
    for await (const page of this.#pages()) {
      const events = page.entries().flatMap(([{ callKey }, content]) => {
        const readings = content.kind === 'batch' ? readEach(this.#rules, content) : [content].values()
        return readings.flatMap((reading) => (reading.kind === 'event' ? [[reading, callKey] as const] : []))
      })
      for (const chunk of inChunks(events)) if (await this.#recall.makeWayFor(chunk)) hasTakenApart = true
    }
    return hasTakenApart
  }

  /** Gives the number of events that left quarantine, without those that the replay itself had returned. */
  async #release(): Promise<number> {
    let count = 0
    for await (const page of this.#pages()) {
      let singles = new Map<string, Reading>()
      for (const [{ id }, content] of page) {
        if (content.kind !== 'batch') singles.set(id, content)
        else {
          count += (await this.#releaseSingles(singles)) + (await this.#releaseBatch(id, content))
          singles = new Map()
        }
      }
      count += await this.#releaseSingles(singles)
    }
    return count
  }

  async #releaseSingles(readingsById: ReadonlyMap<string, Reading>): Promise<number> {
    const recordings = await this.#recorder.recordAll([...readingsById.values()], 'replay')
    const released = await this.#quarantine.settle(
      Array.from(readingsById, ([id, reading]) => [id, leftoverOf(reading, recordings.get(reading))]),
    )
    return released.filter((id) => !isReturned(id)).length
  }

  /** What no call takes is quarantined by itself. Without room for that, the batch stays whole. */
  async #releaseBatch(id: string, batch: Batch): Promise<number> {
    let [count, hasRoom] = [0, true]
    for (const readings of inChunks(readEach(this.#rules, batch))) {
      const recordings = await this.#recorder.recordAll(readings, 'replay')
      const leftovers = readings.flatMap((reading) => leftoverOf(reading, recordings.get(reading)) ?? [])
      hasRoom &&= await this.#quarantine.keepIfRoom(leftovers)
      count += readings.length - leftovers.length
      await new Promise(setImmediate)
    }
    const reason = 'some of its events belong in quarantine, which has no room for them: raise QUARANTINE_MAX_BYTES'
    const rest = hasRoom ? undefined : { delivery: batch.delivery, reason, callKey: null }
    return (await this.#quarantine.settle([[id, rest]])).length * count
  }

  async #countIgnored(): Promise<number> {
    let count = 0
    for await (const page of this.#pages()) for (const { kind } of page.values()) if (kind === 'ignored') count++
    return count
  }
}
