import type { Logger } from 'pino'
import { type Calls, isErased } from '../calls/calls.ts'
import { CONVERSATION, conversationIdOf } from '../calls/conversations.ts'
import type { Job } from '../jobs/job.ts'
import { JOB } from '../jobs/job.ts'
import type { Queue, Task } from '../jobs/queue.ts'
import type { Worker } from '../jobs/worker.ts'
import type { Call } from '../lifecycle/call.ts'
import type { QueuedNotification } from '../notifications/queued.ts'
import { digestOfUser, dropNotifications } from '../notifications/queued.ts'
import { forwardOrder } from '../results/outgoing.ts'
import { MAX_READ_BYTES } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { globalId } from '../store/ids.ts'
import type { Transaction } from '../store/transaction.ts'
import { digest } from '../support/json/equality.ts'
import { runOrder } from '../tools/planner.ts'
import { forgetWatch } from '../tools/watching/watch.ts'
import type { LooseDeliveries } from './deliveries.ts'
import type { ErasureReport } from './schemas.ts'
import type { Target } from './target.ts'
import { callsOf, conversationsOf } from './target.ts'

export interface EraserParts {
  readonly database: Database
  readonly calls: Calls
  readonly worker: Worker
  readonly deliveries: LooseDeliveries
  readonly log: Logger
}

const QUEUE = 'erase'

/** Another user who is remembered there stays. */
function forgetConversation(transaction: Transaction, id: string, target: Target, erasedKey?: string): void {
  const isWhole = target.field === 'conversationKey'
  if (isWhole || transaction.guess(CONVERSATION, id)?.userId === target.id) transaction.delete(CONVERSATION, id)
  forgetWatch(transaction, id, (key) => !isWhole && key !== erasedKey)
}

/** Erases a user or a conversation. It is a job, so that another process finishes it if this one dies. */
export class Eraser implements Queue {
  readonly names = [QUEUE]
  readonly concurrency = 1
  readonly #parts: EraserParts

  constructor(parts: EraserParts) {
    this.#parts = parts
  }

  /** What `erase` would remove now. */
  async count(target: Target): Promise<ErasureReport> {
    const keys = new Set<string>()
    for await (const calls of callsOf(this.#parts.database, target)) for (const { key } of calls) keys.add(key)
    const goes = ({ key, erased }: Call): boolean => erased !== null || keys.has(key)
    return { calls: keys.size, deliveries: await this.#parts.deliveries.countQuarantined(target, goes) }
  }

  /** Resolves once none of their text is left in the store. */
  async erase(target: Target): Promise<ErasureReport> {
    const { database, worker } = this.#parts
    const order = {
      // A repeat takes the place of one that was cut short, whose job still names the target.
      id: globalId(JOB, digest(JSON.stringify(target))),
      queue: QUEUE,
      payload: JSON.stringify(target),
      size: MAX_READ_BYTES,
      expiresAt: null,
    }
    const job = await database.transactEvenWhenFull(order.id, (transaction) =>
      worker.scheduleLeased(transaction, order),
    )
    return worker.leases.keep([job], () => this.#run(job))
  }

  begin(_transaction: Transaction, job: Job): Task {
    return async () => this.#parts.log.info(await this.#run(job), 'finished an erasure that was cut short')
  }

  /** Each step is harmless to repeat. */
  async #run(job: Job): Promise<ErasureReport> {
    const { database, calls, deliveries } = this.#parts
    const target: Target = JSON.parse(job.payload)
    const sealKey = await calls.redaction.keyIn(database)
    const report = {
      calls: await this.#eraseCalls(target, sealKey),
      deliveries: await deliveries.erase(target, sealKey),
    }
    // A replay may have made calls of some deliveries meanwhile.
    report.calls += await this.#eraseCalls(target, sealKey)
    for await (const ids of conversationsOf(database, target))
      await Promise.all(
        ids.map((id) =>
          database.transactEvenWhenFull(id, (transaction) => forgetConversation(transaction, id, target)),
        ),
      )
    await dropNotifications(database, (notification) => this.#isOf(notification, target))
    // The job names the target too.
    await database.transactEvenWhenFull(job.id, (transaction) => transaction.delete(JOB, job.id))
    await database.store.purge()
    return report
  }

  async #eraseCalls(target: Target, sealKey: string): Promise<number> {
    const { database, calls } = this.#parts
    const erase = ({ key }: Call): Promise<boolean> =>
      calls.update(key, (transaction, call) => {
        // An event may have given it to another user since it was read.
        if (!call || (target.field === 'userId' && (call.userId ?? target.id) !== target.id)) return false
        calls.erase(transaction, call, sealKey)
        for (const { id } of [runOrder(call), forwardOrder(call)]) transaction.delete(JOB, id)
        // In the same commit, as the call alone leads to its conversation, and can begin a watch until then.
        if (call.conversationKey !== null)
          forgetConversation(transaction, conversationIdOf(call.conversationKey), target, key)
        return true
      })
    let count = 0
    for await (const page of callsOf(database, target))
      count += (await Promise.all(page.map(erase))).filter(Boolean).length
    return count
  }

  /** A notification can outlive its call, and then only its own payload says whose it is. */
  async #isOf({ call, userDigest }: QueuedNotification, { field, id }: Target): Promise<boolean> {
    if (field === 'userId' ? userDigest === digestOfUser(id) : call.conversationKey === id) return true
    return isErased(this.#parts.database, call.key)
  }
}
