import type { Calls } from '../calls/calls.ts'
import type { Worker } from '../jobs/worker.ts'
import { type Call, endingOf, withSubmission } from '../lifecycle/call.ts'
import { isGivenUp, requeue } from '../lifecycle/submission.ts'
import type { PlatformClient } from '../platform/client.ts'
import { ApiError } from '../support/errors.ts'
import type { Forwarded, Forwarder } from './forwarder.ts'
import type { Intake, Taken } from './intake.ts'
import { forwardOrder } from './outgoing.ts'
import { growthOf, readResultsRequest } from './read-request.ts'

/** What callers can do with results. */
export class Results {
  readonly #calls: Calls
  readonly #worker: Worker
  readonly #intake: Intake
  readonly #forwarder: Forwarder
  readonly #platform: PlatformClient | undefined

  constructor(
    calls: Calls,
    worker: Worker,
    intake: Intake,
    forwarder: Forwarder,
    platform: PlatformClient | undefined,
  ) {
    this.#calls = calls
    this.#worker = worker
    this.#intake = intake
    this.#forwarder = forwarder
    this.#platform = platform
  }

  /** `hold` is told what the results take beyond the request's own bytes, and throws if there is no room. */
  async submit(
    bytes: Buffer,
    onBehalfOf: string | null,
    route: 'submit' | 'submitAndWait',
    hold: (bytes: number) => void,
  ): Promise<[Taken[], Forwarded | undefined]> {
    const platform = this.#requirePlatform()
    const results = readResultsRequest(bytes, onBehalfOf)
    hold(growthOf(results))
    const taken = await this.#intake.take(platform, results)
    const [first, ...others] = taken.flatMap(({ outgoing }) => outgoing ?? [])
    return [taken, first && (await this.#forwarder.send(platform, [first, ...others], route))]
  }

  async retry(key: string): Promise<Call> {
    this.#requirePlatform()
    const queued = await this.#calls.update(key, (transaction, call) => {
      if (!call?.submission || !isGivenUp(call.submission) || endingOf(call)) return undefined
      const next = withSubmission(call, requeue(call.submission, transaction.now), transaction.now)
      this.#calls.save(transaction, next)
      this.#worker.schedule(transaction, forwardOrder(next))
      return next
    })
    if (queued) return queued
    throw new ApiError(
      'not_retryable',
      'only a failed or rejected result, of a call that has not ended, can be retried',
    )
  }

  #requirePlatform(): PlatformClient {
    if (this.#platform) return this.#platform
    throw new ApiError('upstream_not_configured', 'set UPSTREAM_URL and UPSTREAM_API_KEY to forward results')
  }
}
