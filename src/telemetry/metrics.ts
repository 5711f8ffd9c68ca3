import { collectDefaultMetrics, Registry } from '@prometheus-io/client'
import { type Call, endingOf, openingOf, statusOf } from '../lifecycle/call.ts'
import type { ChangeType } from '../lifecycle/vocabulary.ts'
import { MAX_TOOL_NAMES } from '../lifecycle/vocabulary.ts'
import { NameLimit } from '../support/name-limit.ts'
import { QuickCounter } from './quick-counter.ts'
import { QuickHistogram } from './quick-histogram.ts'

/** What a delivery can be answered: the outcome of a 200, or the code of an error. */
const DELIVERY_OUTCOMES = [
  'recorded',
  'duplicate',
  'conflict',
  'ignored',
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
const QUICK_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5]

interface ToolMetrics {
  readonly labels: Record<string, string>
  readonly countStatus: (status: string) => void
  /** Its series begins with its first time. */
  timeRun: ((milliseconds: number) => void) | undefined
}

/** What this replica has done since it started. */
export class Metrics {
  readonly registry = new Registry()
  readonly countDelivery = this.#counter('deliveries', 'Deliveries to /webhooks, by answer', 'outcome').counting(
    {},
    DELIVERY_OUTCOMES,
  )
  readonly countNotification = this.#counter('notifications', 'Notifications, by how they ended', 'outcome').counting(
    {},
    NOTIFICATION_OUTCOMES,
  )
  readonly #countResult = this.#counter(
    'results',
    'Results that were delivered or given up, by state',
    'state',
  ).counting({}, SETTLED_STATES)
  readonly #calls = this.#counter('calls', 'Calls that reached a status, by tool', 'tool', 'status')
  readonly #tools = new NameLimit(MAX_TOOL_NAMES - 1)
  readonly #byTool = new Map<string, ToolMetrics>()
  readonly timeIngest = this.#histogram(
    'ingest_duration',
    "From a delivery's last byte to its 200",
    QUICK_BUCKETS,
  ).timing()
  readonly timeCommit = this.#histogram(
    'commit_duration',
    "From a group's first write to its being durable",
    QUICK_BUCKETS,
  ).timing()
  readonly #runs = this.#histogram('tool_duration', 'executionTimeMs, by tool', [0.05, 0.25, 1, 5, 15, 60, 300])
  readonly #timeApproval = this.#histogram(
    'approval_open',
    'From asking for approval to the end of the call, less its execution time',
    [5, 15, 60, 300, 900, 3600, 21_600, 86_400],
  ).timing()

  constructor() {
    collectDefaultMetrics({ register: this.registry })
    // These are gauges, and Prometheus reserves `_total` for counters.
    for (const things of ['handles', 'requests', 'resources'])
      this.registry.removeSingleMetric(`nodejs_active_${things}_total`)
  }

  observe(type: ChangeType, call: Call): void {
    if (type.startsWith('result.')) this.#countResult(String(call.submission?.state))
    else if (type !== 'call.overdue') this.#observeStatus(call)
  }

  #observeStatus(call: Call): void {
    const tool = this.#metricsOf(call.toolName)
    tool.countStatus(statusOf(call))

    const ending = endingOf(call)
    if (!ending) return
    const ran = Math.max(Number(ending.executionTimeMs), 0)
    if (ran > 0) {
      tool.timeRun ??= this.#runs.timing(tool.labels)
      tool.timeRun(ran)
    }
    const opening = openingOf(call)
    if (opening?.status === 'REQUIRES_CONFIRMATION')
      this.#timeApproval(Math.max(ending.occurredAt - opening.occurredAt - ran, 0))
  }

  #metricsOf(toolName: string | null): ToolMetrics {
    const tool = this.#tools.admits(toolName) ? toolName.toWellFormed() : OTHER_TOOLS
    let metrics = this.#byTool.get(tool)
    if (!metrics) {
      metrics = { labels: { tool }, countStatus: this.#calls.counting({ tool }, []), timeRun: undefined }
      this.#byTool.set(tool, metrics)
    }
    return metrics
  }

  #counter(name: string, help: string, ...labelNames: string[]): QuickCounter {
    return new QuickCounter(this.registry, name, help, labelNames)
  }

  #histogram(name: string, help: string, bounds: readonly number[]): QuickHistogram {
    return new QuickHistogram(this.registry, name, help, bounds)
  }
}
