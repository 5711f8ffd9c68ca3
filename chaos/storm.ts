import { setTimeout as sleep } from 'node:timers/promises'
import type { InflictedFault } from './fault.ts'
import type { Lane } from './lanes.ts'
import type { Random } from './random.ts'

/** Plays every lane in shuffled rounds, and keeps the record of what it did. */
export class Storm {
  readonly inflicted: InflictedFault[] = []
  readonly #lanes: readonly Lane[]
  readonly #lanesWithARound = new Set<Lane>()

  constructor(lanes: readonly Lane[]) {
    this.#lanes = lanes
  }

  get hasTriedEveryFault(): boolean {
    return this.#lanesWithARound.size === this.#lanes.length
  }

  async run(random: Random, calmMs: number, isEnough: () => boolean): Promise<void> {
    await Promise.all(this.#lanes.map((lane, index) => this.#runLane(lane, random.fork(index), calmMs, isEnough)))
  }

  async #runLane(lane: Lane, random: Random, calmMs: number, isEnough: () => boolean): Promise<void> {
    for (;;) {
      for (const fault of random.shuffle(lane(random))) {
        await sleep(random.between(calmMs / 3, calmMs))
        if (isEnough()) return
        const record = { ...fault, from: Date.now(), to: Number.POSITIVE_INFINITY }
        this.inflicted.push(record)
        await fault.inflict(random)
        record.to = Date.now()
      }
      this.#lanesWithARound.add(lane)
    }
  }
}
