import { setTimeout as sleep } from 'node:timers/promises'
import type { Redis } from 'ioredis'
import { ApiError, messageOf } from '../../support/errors.ts'
import { unavailable } from '../contract.ts'
import type { Script } from './scripts.ts'

const RECONNECT_MS = 200
/** How long a command waits for a connection that has only just dropped, as after a resharding or an idle timeout. */
const PATIENCE_MS = 400

/** Redis refuses these at the right node, so a new connection would not help. */
const ERRORS_OF_THE_RIGHT_NODE = /^(OOM|NOPERM|MISCONF|NOREPLICAS|BUSY|LOADING|TRYAGAIN|ASK|LAYOUT|ERR|WRONGTYPE)\b/

export function runScript(client: Redis, script: Script, keys: string[], args: string[]): Promise<unknown> {
  const keysAndArgs = keys.concat(args)
  return client.evalsha(script.sha, keys.length, keysAndArgs as never).catch((error: unknown) => {
    if (!messageOf(error).startsWith('NOSCRIPT')) throw error
    return client.eval(script.source, keys.length, keysAndArgs as never)
  })
}

/** One connection to a primary, which is replaced whenever it is in doubt. */
export class Link {
  readonly #connect: () => Promise<Redis>
  readonly #onFailure: (reason: string) => void
  #client: Redis | undefined
  #connecting: Promise<unknown>
  #failure = 'not connected yet'
  #isClosed = false
  #nextAttemptAt = 0
  #follower: Link | undefined
  #hasConnected = false

  constructor(connect: () => Promise<Redis>, onFailure: (reason: string) => void) {
    this.#connect = connect
    this.#onFailure = onFailure
    this.#connecting = this.#reconnect()
  }

  /** Whatever goes wrong is thrown as `store_unavailable`. */
  async use<Result>(command: (client: Redis) => Promise<Result>): Promise<Result> {
    if (!this.#client) await this.#connecting
    const client = this.#client
    if (!client) throw unavailable(this.#failure)
    try {
      return await command(client)
    } catch (error) {
      if (error instanceof ApiError) throw error
      const reason = messageOf(error)
      if (ERRORS_OF_THE_RIGHT_NODE.test(reason)) this.#onFailure(reason)
      else this.#drop(client, reason)
      throw unavailable(reason)
    }
  }

  /**
   * Only a write shows that a primary has been replaced, so a link that only reads must follow one that writes.
   * It follows every new connection, since the new primary may be behind the same address.
   */
  follow(leader: Link): void {
    leader.#follower = this
  }

  /** Connects anew. Commands that are under way get their answers first. */
  renew(): void {
    const client = this.#client
    if (!client) return
    this.#client = undefined
    client.quit().catch(() => client.disconnect())
    this.#failure = 'connecting to the primary'
    this.#nextAttemptAt = 0
    this.#connecting = this.#reconnect()
  }

  close(): void {
    this.#isClosed = true
    if (this.#client) this.#drop(this.#client, 'it is closed')
  }

  #drop(client: Redis, reason: string): void {
    if (client !== this.#client) return
    this.#client = undefined
    client.disconnect()
    this.#fail(reason)
    this.#connecting = this.#reconnect()
  }

  #fail(reason: string): void {
    this.#failure = reason
    if (!this.#isClosed) this.#onFailure(reason)
  }

  #reconnect(): Promise<unknown> {
    return Promise.race([this.#keepConnecting(), sleep(PATIENCE_MS, undefined, { ref: false })])
  }

  async #keepConnecting(): Promise<void> {
    while (!this.#isClosed) {
      // A connection can succeed and then be dropped at once, as by a node that has become a replica.
      await sleep(Math.max(this.#nextAttemptAt - performance.now(), 0))
      this.#nextAttemptAt = performance.now() + RECONNECT_MS
      try {
        const client = await this.#connect()
        if (this.#isClosed) return client.disconnect()
        client.once('end', () => this.#drop(client, 'Redis closed the connection'))
        this.#client = client
        if (this.#hasConnected) this.#follower?.renew()
        this.#hasConnected = true
        return
      } catch (error) {
        this.#fail(messageOf(error))
      }
    }
  }
}
