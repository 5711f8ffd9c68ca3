import type { Database } from '../store/database.ts'
import { CLOCK_SLACK_MS, positionAt } from '../store/ids.ts'
import { eachPage } from '../store/paging.ts'
import { MINUTE } from '../support/units.ts'
import { dueIndex, JOB } from './job.ts'

const PAGE_SIZE = 200
/** For a clock that this process did not see ahead, such as that of a replica which has gone. */
const CORRECT_EVERY_MS = MINUTE

/** Whether something that was stored says that it was made in the future, so that the clock was ahead then. */
export function isFromTheFuture(setAt: number, now: number): boolean {
  return setAt > now + CLOCK_SLACK_MS
}

/** Brings back the jobs that a clock which was ahead has put off: at the start, and when the clock is set back. */
export class ClockWatch {
  readonly #database: Database
  readonly #queueNames: () => Promise<string[]>
  /** The latest time seen since the last correction. */
  #latest = 0
  #correctedAt = Number.NEGATIVE_INFINITY

  constructor(database: Database, queueNames: () => Promise<string[]>) {
    this.#database = database
    this.#queueNames = queueNames
  }

  /** A jump may be over before the next sweep, so whoever dates a job tells of it. */
  note(now: number): void {
    this.#latest = Math.max(this.#latest, now)
  }

  async sweep(): Promise<boolean> {
    const latest = this.#latest
    const now = Date.now()
    this.note(now)
    if (!isFromTheFuture(latest, now) && performance.now() < this.#correctedAt + CORRECT_EVERY_MS) return false
    this.#latest = now
    this.#correctedAt = Number.NEGATIVE_INFINITY
    await this.#correct()
    this.#correctedAt = performance.now()
    return false
  }

  async #correct(): Promise<void> {
    const indexes = (await this.#queueNames()).map(dueIndex)
    const after = positionAt(Date.now() + CLOCK_SLACK_MS)
    for await (const { found } of eachPage(this.#database, JOB, { indexes, after, limit: PAGE_SIZE })) {
      const misdated = found.filter(({ value }) => isFromTheFuture(value.setAt, Date.now()))
      await Promise.all(misdated.map(({ value }) => this.#redate(value.id)))
    }
  }

  /** It keeps the delay that it was given. */
  #redate(id: string): Promise<void> {
    return this.#database.transactEvenWhenFull(id, (transaction) => {
      const { now } = transaction
      const job = transaction.guess(JOB, id)
      if (!job || !isFromTheFuture(job.setAt, now)) return
      const bornAhead = Math.max(job.createdAt - now, 0)
      transaction.put(JOB, id, {
        ...job,
        dueAt: now + job.dueAt - job.setAt,
        setAt: now,
        createdAt: job.createdAt - bornAhead,
        expiresAt: job.expiresAt && job.expiresAt - bornAhead,
      })
    })
  }
}
