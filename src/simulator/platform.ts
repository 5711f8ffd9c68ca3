import { LIST_PENDING_PATH, SUBMIT_PATH, SUBMIT_SYNC_PATH } from '../platform/wire.ts'
import type { SimulatedCall, Submission } from './calls.ts'
import { type Fault, inflict, refusal } from './faults.ts'
import {
  type LoopbackServer,
  type Reaction,
  type ReceivedRequest,
  type Reply,
  serveOnLoopback,
} from './loopback-server.ts'
import { type AppliedResult, PendingCalls } from './pending-calls.ts'
import type { Run, ThreadOperation } from './threads.ts'
import { answerThreadOperation, THREAD_OPERATIONS } from './threads.ts'

export type Endpoint = 'submit' | 'sync' | 'list' | ThreadOperation

export interface PlatformRequest extends ReceivedRequest {
  endpoint: Endpoint | undefined
  body: Partial<Submission> | undefined
  /** Undefined when the request got no answer. */
  status: number | undefined
}

/** By default, a fault strikes every request to every endpoint, until `recover`. */
export interface FaultScope {
  on?: Endpoint
  times?: number
  conversationKey?: string | undefined
}

const ENDPOINTS: Record<string, Endpoint> = {
  [SUBMIT_PATH]: 'submit',
  [SUBMIT_SYNC_PATH]: 'sync',
  [LIST_PENDING_PATH]: 'list',
  ...Object.fromEntries(THREAD_OPERATIONS.map((operation) => [`/api/v1/llm/${operation}`, operation])),
}

/** A stand-in for the platform's HTTP API. It sends no events: a `Sender` does, when and how its caller likes. */
export class Platform {
  readonly apiKey = 'simulated-platform-key'
  readonly requests: PlatformRequest[] = []
  /** Stands for the agent, which may answer a message by calling tools. */
  onMessage: (run: Run) => void = () => {}
  readonly #calls = new PendingCalls()
  #faults: (FaultScope & { fault: Fault; times: number })[] = []
  #server!: LoopbackServer

  static async start(): Promise<Platform> {
    const platform = new Platform()
    platform.#server = await serveOnLoopback((request) => platform.#respond(request))
    return platform
  }

  private constructor() {}

  get url(): string {
    return this.#server.url
  }

  /** What points toolhook at this platform. */
  get settings(): Record<string, string> {
    return { UPSTREAM_URL: this.url, UPSTREAM_API_KEY: this.apiKey }
  }

  get applied(): readonly AppliedResult[] {
    return this.#calls.applied
  }

  /** Makes the call pending. The promise gives the result that it takes, which `ended` turns into its last event. */
  awaitResult(call: SimulatedCall): Promise<AppliedResult> {
    return this.#calls.add(call)
  }

  /**
   * As `awaitResult`, for a call that takes none until `approve`. Assumed: a public client's notes say that client
   * tools skip the platform's approvals, but its reference names no exception.
   */
  holdForApproval(call: SimulatedCall, deadline: Date): Promise<AppliedResult> {
    return this.#calls.add(call, deadline)
  }

  /** Documented: no event follows. Assumed: the approver may edit the arguments, and the listing then shows those. */
  approve(call: SimulatedCall, argumentsJson = call.argumentsJson): void {
    call.argumentsJson = argumentsJson
    this.#calls.approve(call)
  }

  /** The listing shows what was pending this long ago. Assumed: whether the real one lags is unknown. */
  lagListing(ms: number): void {
    this.#calls.listingLagMs = ms
  }

  /** Stops waiting for the call's result, as after a timeout or a cancellation. */
  abandon(call: SimulatedCall): void {
    this.#calls.remove(call)
  }

  /** Faults apply in the order given. `misbehave('absent', { on: 'list' })` is a platform without the listing. */
  misbehave(fault: Fault, scope: FaultScope = {}): void {
    this.#faults.push({ ...scope, fault, times: scope.times ?? Number.POSITIVE_INFINITY })
  }

  recover(): void {
    this.#faults = []
  }

  /** Empties `requests` and `applied`, which otherwise grow for as long as the platform runs. */
  forgetRecords(): void {
    this.requests.length = 0
    this.#calls.applied.length = 0
  }

  close(): Promise<void> {
    return this.#server.close()
  }

  #respond(received: ReceivedRequest): Reaction {
    const endpoint = ENDPOINTS[received.path]
    const request: PlatformRequest = { ...received, endpoint, body: parse(received.text), status: undefined }
    const fault = this.#takeFault(request)
    const reaction = fault ? inflict(fault, () => this.#handle(request)) : this.#handle(request)
    if (typeof reaction !== 'string') request.status = reaction.status
    this.requests.push(request)
    return reaction
  }

  #takeFault({ endpoint, body }: PlatformRequest): Fault | undefined {
    const armed = this.#faults.find(
      ({ times, on = endpoint, conversationKey = body?.conversationKey }) =>
        times > 0 && on === endpoint && conversationKey === body?.conversationKey,
    )
    if (armed) armed.times -= 1
    return armed?.fault
  }

  /** The headers are observed. The statuses of these three refusals are guesses. */
  #handle({ method, endpoint, headers, body }: PlatformRequest): Reply {
    if (method !== 'POST' || !endpoint) return refusal(404, 'no such endpoint')
    if (headers['x-api-key'] !== this.apiKey) return refusal(401, 'unknown API key')
    if (endpoint !== 'list' && endpoint !== 'submit' && endpoint !== 'sync') {
      const userId = headers['x-on-behalf-of']?.toString()
      return answerThreadOperation(endpoint, { conversationKey: body?.conversationKey, userId }, this.onMessage)
    }
    if (!body?.conversationKey) return refusal(400, 'conversationKey is required')
    if (endpoint === 'list') return this.#list(body.conversationKey)
    return this.#submit(body.conversationKey, body.results, endpoint)
  }

  /** Observed. Protobuf JSON leaves an empty list out. */
  #list(conversationKey: string): Reply {
    const toolCalls = this.#calls.listedIn(conversationKey)
    return { status: 200, body: toolCalls.length > 0 ? { toolCalls } : {} }
  }

  /** The 400 for a missing id or name is documented, and the 410 observed. The rest, and every body, is a guess. */
  #submit(conversationKey: string, results: Submission['results'] | undefined, endpoint: Endpoint): Reply {
    if (!Array.isArray(results) || results.length === 0) return refusal(400, 'results are required')
    if (!results.every((result) => result?.toolCallId && result.toolName)) {
      return refusal(400, 'toolCallId and toolName are required')
    }
    const outcome = this.#calls.apply(conversationKey, results)
    if (outcome === 'not-pending') return refusal(410, 'the call is not pending')
    if (outcome === 'wrong-name') return refusal(400, 'toolName does not match the pending call')
    return { status: 200, body: endpoint === 'sync' ? { simulatedNextSegment: true } : {} }
  }
}

function parse(text: string): Partial<Submission> | undefined {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
