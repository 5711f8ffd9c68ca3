import type { Logger } from 'pino'
import type { Database } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import { ApiError } from '../support/errors.ts'
import { Loop } from '../support/loop.ts'
import { ThrottledLog } from '../support/throttled-log.ts'
import { MINUTE } from '../support/units.ts'
import { dueIndex, EXPIRING_JOBS, JOB, type Job, type JobOrder } from './job.ts'
import { Leases, RENEW_EVERY_MS } from './leases.ts'
import { deleteDue, readDue } from './sweep.ts'

/** Each queue has its own limit, so that one slow destination holds up no other. */
export interface Queue {
  readonly name: string
  readonly concurrency: number
  /** Ends by finishing or postponing the job. If it throws, the job returns when its lease runs out. */
  run(job: Job): Promise<void>
  isHeldBack?(): Promise<boolean>
}

const POLL_MS = 200
/** After an outage every lease has run out, so their holders get time to renew before anyone takes over. */
const GRACE_AFTER_OUTAGE_MS = RENEW_EVERY_MS + 1000

/** Runs all background work: leased jobs, which act on the world, and sweeps, which only change the store. */
export class Worker {
  readonly #database: Database
  readonly leases: Leases
  readonly #queues = new Map<string, Loop>()
  readonly #loops: Loop[] = []
  readonly #renewal: Loop
  readonly #complaints: ThrottledLog
  #lastOutageAt = 0

  constructor(database: Database, log: Logger) {
    this.#database = database
    this.leases = new Leases(database)
    this.#complaints = new ThrottledLog(log, 'error')
    const renew = (): Promise<boolean> => this.leases.renewAll().then(() => false)
    this.#renewal = new Loop(renew, RENEW_EVERY_MS, (error) => this.report(error))
    this.sweep(MINUTE, () => deleteDue(database, JOB, EXPIRING_JOBS, Date.now()))
  }

  serve(queue: Queue): void {
    let running = 0
    const run = async (job: Job): Promise<void> => {
      running++
      await this.leases.keep([job], () => queue.run(job)).catch((error: unknown) => this.report(error))
      if (running-- === queue.concurrency) loop.wake()
    }
    const loop = this.sweep(POLL_MS, async () => {
      if (running === queue.concurrency) return false
      const due = await readDue(this.#database, JOB, [dueIndex(queue.name)], Date.now(), queue.concurrency - running)
      if (due.found.length === 0 || (await queue.isHeldBack?.())) return false
      const started = await Promise.all(due.found.map(({ value }) => this.#start(value, run)))
      return due.next !== null && started.includes(true)
    })
    this.#queues.set(queue.name, loop)
  }

  /** Replicas may run the same sweep at once, since only one of them can commit each change. */
  sweep(pauseMs: number, pass: () => Promise<boolean>): Loop {
    const loop = new Loop(pass, pauseMs, (error) => this.report(error))
    this.#loops.push(loop)
    return loop
  }

  schedule(transaction: Transaction, order: JobOrder): void {
    transaction.put(JOB, order.id, this.#newJob(order, transaction.now))
    transaction.afterwards(() => this.#queues.get(order.queue)?.wake())
  }

  /** For a job that the caller begins at once itself, and that the worker takes over if the caller dies. */
  scheduleLeased(transaction: Transaction, order: JobOrder): Job {
    return this.leases.take(transaction, this.#newJob(order, transaction.now))
  }

  start(): void {
    for (const loop of [this.#renewal, ...this.#loops]) loop.start()
  }

  /** Takes no new job, and finishes those in hand. */
  async stop(): Promise<void> {
    await Promise.all(this.#loops.map((loop) => loop.stop()))
    await this.leases.drain()
    await this.#renewal.stop()
  }

  /** The stores log their own outages. */
  report(error: unknown): void {
    if (error instanceof ApiError) this.#lastOutageAt = Date.now()
    else this.#complaints.write('background work failed', { err: error })
  }

  #newJob({ id, queue, payload, expiresAt }: JobOrder, now: number): Job {
    return {
      id,
      queue,
      payload,
      expiresAt,
      createdAt: now,
      dueAt: now,
      lease: null,
      failures: 0,
      wasInterrupted: false,
    }
  }

  async #start({ id }: Job, run: (job: Job) => Promise<void>): Promise<boolean> {
    const claiming = this.#database.transactEvenWhenFull(id, (transaction) => {
      const job = transaction.guess(JOB, id)
      if (!job || job.dueAt > transaction.now || this.leases.isOurs(job)) return undefined
      if (job.lease !== null && transaction.now < this.#lastOutageAt + GRACE_AFTER_OUTAGE_MS) return undefined
      return this.leases.take(transaction, job)
    })
    const job = await claiming.catch((error: unknown) => this.report(error))
    if (job) void run(job)
    return Boolean(job)
  }
}
