import { setTimeout as sleep } from 'node:timers/promises'
import type { ApiClient } from '../test/fixtures/api-client.ts'
import type { EventStream, StreamEvent } from '../test/fixtures/event-stream.ts'

const RECONNECT_MS = 100

/** Follows the stream for a whole trial. Whenever it is cut off, it resumes at the next replica. */
export class StreamFollower {
  readonly #apis: readonly ApiClient[]
  readonly #streams: EventStream[] = []
  #awayMs = 0
  #isClosed = false

  constructor(apis: readonly ApiClient[]) {
    this.#apis = apis
    void this.#follow()
  }

  get events(): StreamEvent[] {
    return this.#streams.flatMap(({ events }) => events)
  }

  get connections(): number {
    return this.#streams.length
  }

  async leaveFor(ms: number): Promise<void> {
    this.#awayMs = ms
    await this.#streams.at(-1)?.close()
    await sleep(ms)
    this.#awayMs = 0
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await this.#streams.at(-1)?.close()
  }

  async #follow(): Promise<void> {
    let lastEventId: string | undefined
    for (let turn = 0; !this.#isClosed; turn++) {
      const stream = await this.#apis[turn % this.#apis.length]?.stream({}, lastEventId).catch(() => undefined)
      if (stream) this.#streams.push(stream)
      await stream?.closed
      lastEventId = stream?.lastEventId ?? lastEventId
      await sleep(RECONNECT_MS + this.#awayMs)
    }
  }
}
