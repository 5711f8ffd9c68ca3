import { Counter, collectDefaultMetrics, Histogram, Registry } from '@prometheus-io/client'
import { type Call, endingOf, openingOf, statusOf } from '../lifecycle/call.ts'
import type { ExecutionState } from '../lifecycle/vocabulary.ts'
import { type ChangeType, FINAL_EXECUTION_STATES, MAX_TOOL_NAMES } from '../lifecycle/vocabulary.ts'
import { TERMINAL_STATUSES } from '../platform/wire.ts'
import { NameLimit } from '../support/name-limit.ts'
import { SECOND } from '../support/units.ts'

/** What a delivery can be answered: the outcome of a 200, or the code of an error. */
const DELIVERY_OUTCOMES = [
  'recorded',
  'duplicate',
  'conflict',
  'ignored',
  'quarantined',
  'invalid_event',
  'invalid_signature',
  'body_too_large',
  'unsupported_encoding',
  'store_unavailable',
  'overloaded',
]
const NOTIFICATION_OUTCOMES = ['sent', 'outdated', 'refused', 'expired'] as const
export type NotificationOutcome = (typeof NOTIFICATION_OUTCOMES)[number]
const SETTLED_STATES = ['delivered', 'rejected', 'superseded', 'failed']
const OTHER_TOOLS = '(other)'
const LATENCY_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5]
const TOOL_BUCKETS = [0.05, 0.25, 1, 5, 15, 60, 300]
const APPROVAL_BUCKETS = [5, 15, 60, 300, 900, 3600, 21_600, 86_400]
/** Default metrics whose names promtool refuses: gauges that end in `_total`, and names that hold their type. */
const MISNAMED = [
  'nodejs_active_handles_total',
  'nodejs_active_requests_total',
  'nodejs_active_resources_total',
  'nodejs_eventloop_utilization_histogram',
  'nodejs_eventloop_utilization_summary',
]

/** Counts by the counter's last label, keeping the child for each value. The `expected` values start at 0. */
function countBy(counter: Counter, expected: readonly string[], ...firstLabels: string[]): (value: string) => void {
  const children = new Map<string, Counter.Internal>()
  const makeChild = (value: string): Counter.Internal => counter.labels(...firstLabels, value)
  for (const value of expected) children.getOrInsertComputed(value, makeChild).inc(0)
  return (value) => children.getOrInsertComputed(value, makeChild).inc()
}

function timeIn(histogram: Histogram, ...labels: string[]): (milliseconds: number) => void {
  const child = histogram.labels(...labels)
  return (milliseconds) => child.observe(milliseconds / SECOND)
}

/** A call that is held here asks for approval too, but its status stays. */
function isChangeOfStatus(type: ChangeType, call: Call): boolean {
  return type === 'call.started' || type === 'call.ended' || (type === 'call.approval_required' && !call.execution)
}

interface ToolMetrics {
  readonly countStatus: (status: string) => void
  readonly timeRun: (milliseconds: number) => void
}

/** What this replica has done since it started. */
export class Metrics {
  readonly registry = new Registry()
  readonly countDelivery = countBy(
    this.#counter('deliveries', 'Deliveries to /webhooks, by answer', 'outcome'),
    DELIVERY_OUTCOMES,
  )
  readonly countNotification = countBy(
    this.#counter('notifications', 'Notifications, by how they ended', 'outcome'),
    NOTIFICATION_OUTCOMES,
  )
  readonly #countResult = countBy(
    this.#counter('results', 'Results that were delivered or given up, by state', 'state'),
    SETTLED_STATES,
  )
  readonly timeIngest = timeIn(
    this.#histogram('ingest_duration', "From a delivery's last byte to its 200", LATENCY_BUCKETS),
  )
  readonly timeCommit = timeIn(
    this.#histogram('commit_duration', "From a group's first write to its being durable", LATENCY_BUCKETS),
  )
  readonly #timeApproval = timeIn(
    this.#histogram(
      'approval_open',
      'From asking for approval to the end of the call, less its execution time',
      APPROVAL_BUCKETS,
    ),
  )
  readonly #calls = this.#counter('calls', 'Calls that reached a status, by tool', 'tool', 'status')
  readonly #executions = this.#counter('tool_runs', 'Runs of client tools that ended, by tool', 'tool', 'state')
  readonly #runs = this.#histogram('tool_duration', 'executionTimeMs, by tool', TOOL_BUCKETS, 'tool')
  readonly #tools = new NameLimit(MAX_TOOL_NAMES - 1)
  /** Only for the tools that toolhook runs. */
  readonly #runsByTool = new Map<string, (state: string) => void>()
  readonly #byTool = new Map<string, ToolMetrics>()

  constructor() {
    collectDefaultMetrics({ register: this.registry })
    for (const name of MISNAMED) this.registry.removeSingleMetric(name)
  }

  observe(type: ChangeType, call: Call): void {
    if (type.startsWith('result.')) this.#countResult(String(call.submission?.state))
    else if (isChangeOfStatus(type, call)) this.#observeStatus(call)
  }

  countRun(toolName: string | null, state: ExecutionState): void {
    this.#runCounterOf(toolName)(state)
  }

  #runCounterOf(toolName: string | null): (state: string) => void {
    return this.#runsByTool.getOrInsertComputed(this.#labelOf(toolName), (tool) =>
      countBy(this.#executions, FINAL_EXECUTION_STATES, tool),
    )
  }

  #labelOf(toolName: string | null): string {
    return this.#tools.admits(toolName) ? toolName.toWellFormed() : OTHER_TOOLS
  }

  #observeStatus(call: Call): void {
    const tool = this.#metricsOf(call.toolName)
    tool.countStatus(statusOf(call))
    // This begins its series at 0.
    if (call.execution) this.#runCounterOf(call.toolName)

    const ending = endingOf(call)
    if (!ending) return
    const ran = Math.max(Number(ending.executionTimeMs), 0)
    if (ran > 0) tool.timeRun(ran)
    const opening = openingOf(call)
    if (opening?.status === 'REQUIRES_CONFIRMATION')
      this.#timeApproval(Math.max(ending.occurredAt - opening.occurredAt - ran, 0))
  }

  #metricsOf(toolName: string | null): ToolMetrics {
    return this.#byTool.getOrInsertComputed(this.#labelOf(toolName), (tool) => ({
      countStatus: countBy(this.#calls, TERMINAL_STATUSES, tool),
      timeRun: timeIn(this.#runs, tool),
    }))
  }

  #counter(subject: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `toolhook_${subject}_total`, help, labelNames, registers: [this.registry] })
  }

  #histogram(subject: string, help: string, buckets: number[], ...labelNames: string[]): Histogram {
    const name = `toolhook_${subject}_seconds`
    return new Histogram({ name, help, buckets, labelNames, registers: [this.registry] })
  }
}
