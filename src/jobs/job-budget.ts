import { memoryLimit } from '../config/memory-limit.ts'
import { Budget, type Share } from '../support/budget.ts'
import type { Job } from './job.ts'

/** While a job runs its text is held several times over, at up to two bytes a character. */
const TEXT_SHARE_OF_MEMORY = 1 / 32
/** A job also needs a connection and some buffers. */
const JOB_OVERHEAD = 8 * 1024
const SMALL_JOB = 32 * 1024

/** Bounds the text of running jobs. Large and small ones count apart, so that neither can keep the other out. */
export class JobBudget {
  readonly #small = new Budget(memoryLimit() * TEXT_SHARE_OF_MEMORY)
  readonly #large = new Budget(memoryLimit() * TEXT_SHARE_OF_MEMORY)

  tryAcquire({ size }: Job): Share | undefined {
    return (size > SMALL_JOB ? this.#large : this.#small).tryAcquire(size + JOB_OVERHEAD)
  }
}
