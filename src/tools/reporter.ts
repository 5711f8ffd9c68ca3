import type { Logger } from 'pino'
import type { Call } from '../lifecycle/call.ts'
import type { Execution } from '../lifecycle/execution.ts'
import { TOO_OLD } from '../lifecycle/run.ts'
import type { Problems } from '../problems/problems.ts'
import { ThrottledLog } from '../support/throttled-log.ts'
import type { Metrics } from '../telemetry/metrics.ts'

/** Tells operators of runs that go wrong. Nothing here quotes an argument, or what a handler said. */
export class RunReporter {
  readonly #log: Logger
  readonly #complaints: ThrottledLog
  readonly #metrics: Metrics
  readonly #problems: Problems

  constructor(log: Logger, metrics: Metrics, problems: Problems) {
    this.#log = log
    this.#complaints = new ThrottledLog(log, 'warn')
    this.#metrics = metrics
    this.#problems = problems
  }

  /** An attempt that failed, whether or not another follows. */
  attemptFailed({ key, toolName }: Call, failure: string): void {
    this.#complaints.write('a tool handler failed', { key, tool: toolName, reason: failure })
    this.#problems.note('tools_failing', `${named(toolName)}: ${failure}. The page of call ${key} has each attempt.`)
  }

  /** No run is dropped silently, so these lines are not throttled. */
  ended({ key, toolName }: Call, { state, reason }: Execution): void {
    this.#metrics.countRun(toolName, state)
    if (state === 'abandoned' || state === 'failed' || state === 'expired')
      this.#log.warn({ key, tool: toolName, state, reason }, 'a tool run did not succeed')
    if (reason?.startsWith(TOO_OLD))
      this.#problems.note(
        'tools_failing',
        `${named(toolName)}: ${reason}. Check for late events, and for a handler that is down or too slow for its concurrency.`,
      )
  }
}

const named = (toolName: string | null): string => `Tool ${JSON.stringify(toolName?.slice(0, 100))}`
