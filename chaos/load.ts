import { setTimeout as sleep } from 'node:timers/promises'
import { type Cast, Conversation } from './conversation.ts'
import type { Random } from './random.ts'

const MOST_OPEN_CONVERSATIONS = 600
const TICK_MS = 10

/** Starts conversations at a steady rate. During an outage they pile up to a bound, and the rate catches up after. */
export class Load {
  readonly #cast: Cast
  readonly #random: Random
  #started = 0
  #finished = 0

  constructor(cast: Cast, random: Random) {
    this.#cast = cast
    this.#random = random
  }

  get openConversations(): number {
    return this.#started - this.#finished
  }

  async run(conversationsPerSecond: number, isEnough: () => boolean): Promise<void> {
    const startedAt = Date.now()
    while (!isEnough()) {
      const due = ((Date.now() - startedAt) / 1000) * conversationsPerSecond
      while (this.#started < due && this.openConversations < MOST_OPEN_CONVERSATIONS) this.#startConversation()
      await sleep(TICK_MS)
    }
  }

  #startConversation(): void {
    const number = this.#started++
    new Conversation(`conversation-${number}`, this.#cast, this.#random.fork(number)).play().then(
      () => this.#finished++,
      (error: Error) => {
        if (error.name !== 'AbortError') throw error
      },
    )
  }
}
