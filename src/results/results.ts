import type { Calls } from '../calls/calls.ts'
import type { Worker } from '../jobs/worker.ts'
import type { Call } from '../lifecycle/call.ts'
import { endingOf, withSubmission } from '../lifecycle/call.ts'
import { isGivenUp, requeue, resultFor } from '../lifecycle/submission.ts'
import type { PlatformClient, SubmitRoute } from '../platform/client.ts'
import { ApiError } from '../support/errors.ts'
import { attempt, decodeBody, Unreadable } from '../support/json/parse.ts'
import type { Forwarded, Forwarder } from './forwarder.ts'
import { idempotencyOf } from './idempotency.ts'
import type { Intake } from './intake.ts'
import { forwardOrder } from './outgoing.ts'
import { growthOf, readResultsRequest } from './read-request.ts'
import type { Taken } from './taken.ts'
import { isMarkedFailed, readToolAnswer } from './tool-answer.ts'

/** What a request to a result route carries. */
export interface ResultRequest {
  readonly bytes: Buffer
  readonly onBehalfOf: string | null
  readonly idempotencyKey: string | undefined
  /** Is told what the results take beyond the request's own bytes, and throws if there is no room. */
  readonly hold: (bytes: number) => void
}

export type Handled = readonly [taken: readonly Taken[], forwarded: Forwarded | undefined]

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

  async submit({ bytes, onBehalfOf, idempotencyKey, hold }: ResultRequest, route: SubmitRoute): Promise<Handled> {
    const platform = this.#requirePlatform()
    const results = readResultsRequest(bytes, onBehalfOf)
    hold(growthOf(results))
    const conversationKey = results[0]?.subject.conversationKey as string
    const idempotency = idempotencyOf(idempotencyKey, conversationKey, () => decodeBody(bytes))
    return this.#send(await this.#intake.take(platform, results, idempotency), route)
  }

  /** `outcome` is the request's Toolhook-Outcome. */
  async submitFor(
    key: string,
    { bytes, onBehalfOf, idempotencyKey }: ResultRequest,
    outcome: string | undefined,
  ): Promise<Handled> {
    this.#requirePlatform()
    if (outcome && !isMarkedFailed(outcome))
      throw new ApiError('invalid_request', 'Toolhook-Outcome must be failed, or be left out')
    const call = await this.#calls.require(key)
    if (call.conversationKey === null || call.toolName === null)
      throw new ApiError(
        'invalid_request',
        "the platform needs a conversation and a tool's name, and this call lacks one",
      )
    const answer = attempt(() => readToolAnswer(bytes, outcome))
    if (answer instanceof Unreadable) throw new ApiError('invalid_request', answer.message)
    const result = { ...resultFor(call, answer.resultJson, answer.failure, 'key'), onBehalfOf }
    const idempotency = idempotencyOf(
      idempotencyKey,
      call.conversationKey,
      () => `["${key}",${answer.failure !== null},${answer.resultJson}]`,
    )
    return this.#send(await this.#intake.takeFor(call, result, idempotency), 'plain')
  }

  async retry(key: string): Promise<Call> {
    this.#requirePlatform()
    const queued = await this.#calls.update(key, (transaction, call) => {
      if (!call?.submission || !isGivenUp(call.submission) || endingOf(call)) return undefined
      const { now } = transaction
      const next = this.#calls.save(transaction, withSubmission(call, requeue(call.submission, now), now))
      this.#worker.schedule(transaction, forwardOrder(next))
      return next
    })
    if (queued) return queued
    throw new ApiError(
      'not_retryable',
      'only a failed or rejected result, of a call that has not ended, can be retried',
    )
  }

  async #send(taken: readonly Taken[], route: SubmitRoute): Promise<Handled> {
    const [first, ...others] = taken.flatMap(({ outgoing }) => outgoing ?? [])
    return [taken, first && (await this.#forwarder.send([first, ...others], route))]
  }

  #requirePlatform(): PlatformClient {
    if (this.#platform) return this.#platform
    throw new ApiError('upstream_not_configured', 'set UPSTREAM_URL and UPSTREAM_API_KEY to forward results')
  }
}
