import { randomUUID } from 'node:crypto'
import type { Database } from '../store/database.ts'
import { positionAt } from '../store/ids.ts'
import { readPage } from '../store/paging.ts'
import type { Transaction } from '../store/transaction.ts'
import type { Job } from './job.ts'
import { dueIndex, JOB } from './job.ts'
import type { JobBudget } from './job-budget.ts'
import type { Leases } from './leases.ts'
import type { Queue, Task } from './queue.ts'

/** What all the consumers of a worker share. */
export interface ConsumerContext {
  readonly database: Database
  readonly leases: Leases
  /** Whether a job whose lease has run out may be taken from its holder now. */
  mayTakeOver(): boolean
  report(error: unknown): void
}

const MOST_JOBS_IN_ONE_READ = 256

/** Begins the due jobs of one queue, as far as its concurrency and the budget for their text allow. */
export class Consumer {
  readonly #queue: Queue
  readonly #budget: JobBudget
  readonly #context: ConsumerContext
  /** The ids of the jobs that are being leased or run. */
  readonly #active = new Set<string>()
  /** Those of them that the store may still list as due. */
  readonly #claiming = new Set<string>()
  #polling: Promise<void> | undefined
  #hasBacklog = false
  #isStopped = false

  constructor(queue: Queue, budget: JobBudget, context: ConsumerContext) {
    this.#queue = queue
    this.#budget = budget
    this.#context = context
  }

  get isIdle(): boolean {
    return this.#active.size === 0 && !this.#polling
  }

  /** For a job that this process has just stored, which saves reading it back unless others wait before it. */
  offer(job: Job): void {
    if (!this.#hasBacklog && !this.#queue.allowance && this.#start(job)) return
    this.#hasBacklog = true
    void this.poll()
  }

  poll(): Promise<void> {
    this.#polling ??= this.#startDue()
      .catch(this.#context.report)
      .finally(() => {
        this.#polling = undefined
      })
    return this.#polling
  }

  /** Begins no further job. */
  async stop(): Promise<void> {
    this.#isStopped = true
    await this.#polling
  }

  get #room(): number {
    return this.#isStopped ? 0 : this.#queue.concurrency - this.#active.size
  }

  /** Goes on for as long as jobs that end make room for others that wait. */
  async #startDue(): Promise<void> {
    for (let hasStarted = true; hasStarted && this.#room > 0; ) {
      this.#hasBacklog = false
      const due = await this.#readDue()
      const wanted = Math.min(due.length, this.#room)
      const allowance = wanted === 0 ? 0 : ((await this.#queue.allowance?.(wanted)) ?? wanted)
      const started = due.slice(0, allowance).findIndex((job) => !this.#start(job))
      const count = started === -1 ? Math.min(allowance, due.length) : started
      this.#hasBacklog ||= count < due.length
      hasStarted = count > 0 && this.#hasBacklog
    }
  }

  /** One more than there is room for, if so many are due. */
  async #readDue(): Promise<Job[]> {
    const wanted = Math.min(this.#room + this.#claiming.size + 1, MOST_JOBS_IN_ONE_READ)
    return (await Promise.all(this.#queue.names.map((name) => this.#readFree(name, wanted)))).flat()
  }

  /** It reads on past leases, which are due for a while before they can be taken. */
  async #readFree(name: string, wanted: number): Promise<Job[]> {
    const query = { indexes: [dueIndex(name)], until: positionAt(Date.now() - (this.#queue.lagMs ?? 0) + 1) }
    const free: Job[] = []
    for (let after: string | undefined; ; ) {
      const limit = after ? MOST_JOBS_IN_ONE_READ : wanted
      const { found, next } = await readPage(this.#context.database, JOB, { ...query, after, limit })
      const jobs = found.map(({ value }) => value)
      free.push(...jobs.filter((job) => this.#isFree(job)))
      if (next === null) return free
      if (free.length >= wanted || jobs.every(({ lease }) => lease === null)) {
        this.#hasBacklog = true
        return free
      }
      after = next
    }
  }

  #isFree(job: Job): boolean {
    return !this.#active.has(job.id) && this.#mayTake(job, Date.now())
  }

  #mayTake(job: Job, now: number): boolean {
    const { leases, mayTakeOver } = this.#context
    if (job.dueAt + (this.#queue.lagMs ?? 0) > now) return false
    return job.lease === null || (!leases.isOurs(job) && leases.hasLapsed(job) && mayTakeOver())
  }

  #start(job: Job): boolean {
    const share = this.#room > 0 && !this.#active.has(job.id) && this.#budget.tryAcquire(job)
    if (!share) return false
    this.#active.add(job.id)
    void this.#context.leases
      .keep([], () => this.#claimAndRun(job))
      .catch(this.#context.report)
      .finally(() => {
        share[Symbol.dispose]()
        this.#active.delete(job.id)
        if (this.#hasBacklog) void this.poll()
      })
    return true
  }

  async #claimAndRun({ id, queue }: Job): Promise<void> {
    const { database, leases } = this.#context
    const lease = randomUUID()
    const claim = (transaction: Transaction): [Job, Task | undefined] | undefined => {
      const job = transaction.guess(JOB, id)
      if (job?.queue !== queue || (job.lease !== lease && !this.#mayTake(job, transaction.now))) return undefined
      const leased = leases.take(transaction, job, lease)
      return [leased, this.#queue.begin(transaction, leased)]
    }
    this.#claiming.add(id)
    const claimed = await leases
      .persist(() => database.transactEvenWhenFull(id, claim))
      .finally(() => this.#claiming.delete(id))
    if (claimed?.[1]) await leases.keep([claimed[0]], claimed[1])
  }
}
