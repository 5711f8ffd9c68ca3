import type { Problems } from '../problems/problems.ts'
import { ApiError } from '../support/errors.ts'
import type { Delivery, Reading } from './delivery.ts'
import { leftoverOf, type Quarantine } from './quarantine/quarantine.ts'
import { readLive } from './reading/read-delivery.ts'
import type { Rules } from './reading/rules.ts'
import type { Recorder } from './recorder.ts'
import type { BatchAnswer, DeliveryAnswer } from './schemas.ts'

/** Takes an authentic delivery: read, decide, commit, answer. */
export class Receiver {
  readonly #rules: Rules
  readonly #recorder: Recorder
  readonly #quarantine: Quarantine
  readonly #problems: Problems

  constructor(rules: Rules, recorder: Recorder, quarantine: Quarantine, problems: Problems) {
    this.#rules = rules
    this.#recorder = recorder
    this.#quarantine = quarantine
    this.#problems = problems
  }

  async receive(delivery: Delivery): Promise<DeliveryAnswer | BatchAnswer> {
    const reading = readLive(this.#rules, delivery)
    if (Array.isArray(reading)) return this.#receiveBatch(reading)
    if (reading.kind === 'unreadable') {
      await this.#quarantine.keep([{ delivery, reason: reading.reason, callKey: null }])
      throw new ApiError('invalid_event', reading.reason)
    }
    if (reading.kind === 'ignored') return this.#ignore(reading.name)
    const { outcome, callKey, excess } = await this.#recorder.record(reading)
    if (excess) await this.#quarantine.keep([{ delivery, reason: excess, callKey }])
    return { outcome, callKey }
  }

  async #receiveBatch(readings: readonly Reading[]): Promise<BatchAnswer> {
    const recordings = await this.#recorder.recordAll(readings, 'live')
    const wanted = readings.filter(({ kind }) => kind !== 'ignored')
    await this.#quarantine.keep(wanted.flatMap((reading) => leftoverOf(reading, recordings.get(reading)) ?? []))
    return {
      outcomes: readings.map((reading) => {
        const recording = recordings.get(reading)
        if (recording) return { outcome: recording.outcome, callKey: recording.callKey }
        return reading.kind === 'ignored' ? this.#ignore(reading.name) : { outcome: 'quarantined' }
      }),
    }
  }

  #ignore(eventName: string): DeliveryAnswer {
    this.#problems.noteIgnored(eventName)
    return { outcome: 'ignored' }
  }
}
