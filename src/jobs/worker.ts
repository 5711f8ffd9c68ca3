import type { Logger } from 'pino'
import type { Database } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import { ApiError } from '../support/errors.ts'
import { Loop } from '../support/loop.ts'
import { ThrottledLog } from '../support/throttled-log.ts'
import { SECOND } from '../support/units.ts'
import { ClockWatch } from './clock-watch.ts'
import type { ConsumerContext } from './consumer.ts'
import { Consumer } from './consumer.ts'
import type { Job, JobOrder } from './job.ts'
import { JOB, newJob, partsOfQueue, QUEUES_IN_USE } from './job.ts'
import { JobBudget } from './job-budget.ts'
import { Leases, RENEW_EVERY_MS } from './leases.ts'
import type { Queue, QueueGroup } from './queue.ts'

const POLL_MS = 200
/** After an outage every lease has run out, so their holders get time to renew before anyone takes over. */
const GRACE_AFTER_OUTAGE_MS = RENEW_EVERY_MS + 1000

/** A pass that only changes the store. Replicas may run it at once, since only one of them can commit each change. */
export interface Sweep {
  readonly everyMs: number
  /** Returns true to be run again at once. */
  pass(): Promise<boolean>
}

export interface Duties {
  readonly queues: readonly Queue[]
  readonly groups: readonly QueueGroup[]
  readonly sweeps: readonly Sweep[]
}

/** Runs all background work: leased jobs, which act on the world, and sweeps. */
export class Worker {
  readonly leases: Leases
  readonly #database: Database
  readonly #complaints: ThrottledLog
  readonly #context: ConsumerContext
  readonly #renewal: Loop
  readonly #clock: ClockWatch
  /** By the name of a queue. */
  readonly #consumers = new Map<string, Consumer>()
  readonly #groups = new Map<string, [QueueGroup, JobBudget]>()
  #loops: Loop[] = []
  #lastOutageAt = Number.NEGATIVE_INFINITY

  constructor(database: Database, log: Logger) {
    this.#database = database
    this.#complaints = new ThrottledLog(log, 'error')
    this.leases = new Leases(database)
    this.#clock = new ClockWatch(database, () => this.#queueNames())
    this.#context = {
      database,
      leases: this.leases,
      mayTakeOver: () => performance.now() >= this.#lastOutageAt + GRACE_AFTER_OUTAGE_MS,
      report: (error) => this.report(error),
    }
    this.#renewal = new Loop(() => this.leases.renewAll().then(() => false), RENEW_EVERY_MS, this.#context.report)
  }

  /** When the store last failed any background work, on the clock of `performance.now`. */
  get lastOutageAt(): number {
    return this.#lastOutageAt
  }

  /** It replaces any job with its id. */
  schedule(transaction: Transaction, order: JobOrder, dueAt = transaction.now): void {
    const job = newJob(order, transaction.now, dueAt)
    transaction.put(JOB, job.id, job)
    this.#clock.note(transaction.now)
    if (dueAt <= transaction.now) transaction.afterwards(() => this.#consumerOf(job.queue)?.offer(job))
  }

  /** For a job that the caller begins at once itself, and that the worker takes over if the caller dies. */
  scheduleLeased(transaction: Transaction, order: JobOrder): Job {
    this.#clock.note(transaction.now)
    return this.leases.take(transaction, newJob(order, transaction.now))
  }

  start({ queues, groups, sweeps }: Duties): void {
    for (const group of groups) this.#groups.set(group.name, [group, new JobBudget()])
    for (const queue of queues) {
      const consumer = new Consumer(queue, new JobBudget(), this.#context)
      for (const name of queue.names) this.#consumers.set(name, consumer)
    }
    const own: Sweep[] = [
      { everyMs: POLL_MS, pass: () => this.#poll() },
      { everyMs: SECOND, pass: () => this.#clock.sweep() },
    ]
    this.#loops = [...own, ...sweeps].map(({ pass, everyMs }) => new Loop(pass, everyMs, this.#context.report))
    for (const loop of [this.#renewal, ...this.#loops]) loop.start()
  }

  /** Takes no new job, and finishes those in hand. */
  async stop(): Promise<void> {
    this.#groups.clear()
    await Promise.all([...this.#loops, ...this.#consumers.values()].map((each) => each.stop()))
    await this.leases.drain()
    await this.#renewal.stop()
  }

  /** The stores log their own outages. */
  report(error: unknown): void {
    if (error instanceof ApiError) this.#lastOutageAt = performance.now()
    else this.#complaints.write('background work failed', { err: error })
  }

  async #queueNames(): Promise<string[]> {
    const inUse = await this.#database.tallies(QUEUES_IN_USE)
    return [...new Set([...this.#consumers.keys(), ...inUse.keys().map((name): string => JSON.parse(name))])]
  }

  async #poll(): Promise<boolean> {
    this.#clock.note(Date.now())
    for (const [name, consumer] of this.#consumers)
      if (consumer.isIdle && partsOfQueue(name)[1] !== undefined) this.#consumers.delete(name)
    for (const name of await this.#queueNames()) void this.#consumerOf(name)?.poll()
    return false
  }

  #consumerOf(name: string): Consumer | undefined {
    const [groupName, subject] = partsOfQueue(name)
    const [group, budget] = this.#groups.get(groupName) ?? []
    if (subject === undefined || !group || !budget) return this.#consumers.get(name)
    return this.#consumers.getOrInsertComputed(name, () => new Consumer(group.queueOf(subject), budget, this.#context))
  }
}
