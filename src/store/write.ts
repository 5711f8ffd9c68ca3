import { andThen, type Soon } from '../soon.js'
import { COMMIT_DEADLINE_MS, type Partition, type StoredRecord, tooSlow } from './contract.js'
import { Transaction } from './transaction.js'

export type Work<Result> = (transaction: Transaction) => Soon<Result>

interface Committed<Result> {
  readonly transaction: Transaction
  readonly result: Result
  readonly durable: Promise<unknown>
}

/** A store gives each commit a deadline, which will do for a write that has taken no longer than this so far. */
const PROMPT_MS = 100

/** One piece of work, which is run again for as long as its commit finds that it read something out of date. */
export class Write<Result> {
  readonly #began = performance.now()
  #known: ReadonlyMap<string, StoredRecord | undefined> | undefined

  constructor(
    private readonly partition: Partition,
    private readonly work: Work<Result>,
    private readonly evenWhenFull: boolean,
  ) {}

  get elapsedMs(): number {
    return performance.now() - this.#began
  }

  attempt(): Soon<Committed<Result>> {
    if (this.elapsedMs >= COMMIT_DEADLINE_MS) throw tooSlow()
    const transaction = new Transaction(this.partition, this.#known)
    return andThen(this.#withinDeadline(this.work(transaction)), (result) => this.#commit(transaction, result))
  }

  #commit(transaction: Transaction, result: Result): Soon<Committed<Result>> {
    const isPrompt = this.elapsedMs < PROMPT_MS
    const committing = this.partition.commit(transaction.toCommit(this.evenWhenFull))
    return andThen(isPrompt ? committing : this.#withinDeadline(committing), (outcome) => {
      if ('durable' in outcome) return { transaction, result, durable: outcome.durable }
      this.#known = new Map([...(this.#known ?? []), ...outcome.current])
      return this.attempt()
    })
  }

  #withinDeadline<Value>(soon: Soon<Value>): Soon<Value> {
    if (!(soon instanceof Promise)) return soon
    return new Promise((resolve, reject) => {
      const deadline = setTimeout(() => reject(tooSlow()), Math.max(COMMIT_DEADLINE_MS - this.elapsedMs, 0))
      soon.then(resolve, reject).then(() => clearTimeout(deadline))
    })
  }
}
