import type { Server } from '../lab/server.ts'
import { median } from '../report/statistics.ts'
import type { Post } from '../traffic/requests.ts'
import { prepare, replay } from './wrk.ts'

export interface Traffic {
  post(index: number): Post
  /** In a batch. Rates and costs then count events, not requests. */
  eventsEach?: number | undefined
  /** Gets the server ready for that many requests in all, off the clock. */
  prime?(count: number): Promise<void>
  /** For work that may outlast its answer: waits until that many requests in all are done, and tells when they were. */
  drained?(count: number): Promise<number>
}

export interface Round {
  count: number
  perSecond: number
  cpuMicrosecondsEach: number
}

const FIRST_GUESS_PER_SECOND = 10_000
const PATIENCE_SECONDS = 120

/** One series of requests to one server. Each burst goes on where the last one stopped. */
export class Lane {
  readonly server: Server
  /** What `race` measured. */
  readonly rounds: Round[] = []
  /** Every one of them succeeded. */
  sent = 0
  readonly #traffic: Traffic
  #perSecond = FIRST_GUESS_PER_SECOND

  constructor(server: Server, traffic: Traffic) {
    this.server = server
    this.#traffic = traffic
  }

  /** Per second, round by round. */
  get rates(): number[] {
    return this.rounds.map(({ perSecond }) => perSecond)
  }

  /** Microseconds of CPU for one request, round by round. */
  get costs(): number[] {
    return this.rounds.map(({ cpuMicrosecondsEach }) => cpuMicrosecondsEach)
  }

  get rate(): number {
    return median(this.rates)
  }

  /** Sends as many as took that long last time. */
  sendFor(seconds: number): Promise<Round> {
    return this.#burst(Math.ceil((this.#perSecond * seconds) / (this.#traffic.eventsEach ?? 1)), seconds * 1.5)
  }

  async send(count: number): Promise<Round> {
    const round = await this.#burst(count, PATIENCE_SECONDS)
    if (round.count === count) return round
    throw new Error(`${this.server.name} took only ${round.count} of ${count} requests in ${PATIENCE_SECONDS} s`)
  }

  async #burst(count: number, seconds: number): Promise<Round> {
    const { server } = this
    await this.#traffic.prime?.(this.sent + count)
    prepare(count, (index) => this.#traffic.post(this.sent + index))

    const cpuBefore = server.cpuSeconds()
    const { sent, startedAt, endedAt } = await replay(server.url, seconds).catch((cause: unknown) => {
      throw new Error(`${server.name} failed under load:\n${server.output.slice(-2000)}`, { cause })
    })
    this.sent += sent
    const drainedAt = (await this.#traffic.drained?.(this.sent)) ?? endedAt
    await server.untilRedisRests()

    const items = sent * (this.#traffic.eventsEach ?? 1)
    this.#perSecond = items / (Math.max(endedAt, drainedAt) - startedAt)
    const cpuMicrosecondsEach = ((server.cpuSeconds() - cpuBefore) * 1e6) / items
    return { count: sent, perSecond: this.#perSecond, cpuMicrosecondsEach }
  }
}

/**
 * Runs the lanes by turns, so that a slow spell of the machine falls on all of them. Each round begins one lane further
 * on, so that none always has the same place. Round 0 only warms up.
 */
export async function race(lanes: Lane[], rounds: number, run: (lane: Lane) => Promise<Round>): Promise<void> {
  for (let number = 0; number <= rounds; number++) {
    const first = number % lanes.length
    for (const lane of [...lanes.slice(first), ...lanes.slice(0, first)]) {
      const round = await run(lane)
      if (number > 0) lane.rounds.push(round)
    }
  }
}
