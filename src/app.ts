// Wires the parts together. Nothing here listens or starts: service.ts does that.

import type { Logger } from 'pino'
import { Calls } from './calls/calls.ts'
import { CONVERSATION, CONVERSATIONS_BY_AGE } from './calls/conversations.ts'
import { Deadlines } from './calls/deadlines.ts'
import { Finder } from './calls/finder.ts'
import { Redaction } from './calls/redaction.ts'
import { Retention } from './calls/retention.ts'
import { refreshNamedTools } from './calls/statistics/tools.ts'
import { CallViews } from './calls/view.ts'
import { Endings } from './changes/endings.ts'
import { Feed } from './changes/feed.ts'
import { FrameWriter } from './changes/frames.ts'
import { Streams } from './changes/streams.ts'
import type { Credentials } from './config/credentials.ts'
import { memoryLimit } from './config/memory-limit.ts'
import type { Settings } from './config/settings.ts'
import type { Tools } from './config/tools.ts'
import { LooseDeliveries } from './erasure/deliveries.ts'
import { Eraser } from './erasure/eraser.ts'
import { Gateway } from './gateway/gateway.ts'
import { ListingFilter } from './gateway/listing-filter.ts'
import { Notes } from './gateway/notes.ts'
import { Upstream } from './gateway/upstream.ts'
import { EXPIRING_JOBS, JOB } from './jobs/job.ts'
import { deleteDue } from './jobs/sweep.ts'
import type { Duties, Sweep } from './jobs/worker.ts'
import { Worker } from './jobs/worker.ts'
import { migrations } from './migrations/migrations.ts'
import { Migrator } from './migrations/migrator.ts'
import { Notifier } from './notifications/notifier.ts'
import { PlatformClient } from './platform/client.ts'
import { Problems } from './problems/problems.ts'
import { StoreProbe } from './problems/store-probe.ts'
import { Forwarder } from './results/forwarder.ts'
import { forgetUsedKeys } from './results/idempotency.ts'
import { Intake } from './results/intake.ts'
import { Results } from './results/results.ts'
import type { Audit, Keyring } from './server/access.ts'
import { auditTo } from './server/access.ts'
import { keyringOf } from './server/keyring.ts'
import { ChangeRetention } from './store/change-retention.ts'
import type { Store } from './store/contract.ts'
import { Database } from './store/database.ts'
import { AnswerBudget } from './support/outgoing/answer-budget.ts'
import { HttpClient } from './support/outgoing/http-client.ts'
import { CallbackTokens } from './support/signing/callback-tokens.ts'
import { SignedPoster } from './support/signing/signed-poster.ts'
import { ThrottledLog } from './support/throttled-log.ts'
import { MINUTE, SECOND } from './support/units.ts'
import type { Metrics } from './telemetry/metrics.ts'
import type { Traces } from './telemetry/traces.ts'
import { Attempts } from './tools/attempts.ts'
import { Executions } from './tools/executions.ts'
import { HandlerClient } from './tools/handler-client.ts'
import { Planner } from './tools/planner.ts'
import { RunReporter } from './tools/reporter.ts'
import { Runner } from './tools/runner.ts'
import { forgetOldShownCalls, shownCallsListener } from './tools/shown.ts'
import { buildWatches, watchingDuties } from './tools/watching/build.ts'
import type { Watches } from './tools/watching/watches.ts'
import { Adviser } from './webhooks/advice/adviser.ts'
import { headerFilter } from './webhooks/headers.ts'
import { KEPT_DUPLICATE, KEPT_DUPLICATES } from './webhooks/quarantine/kept-duplicates.ts'
import { Quarantine } from './webhooks/quarantine/quarantine.ts'
import type { Rules } from './webhooks/reading/rules.ts'
import { rulesFrom } from './webhooks/reading/rules.ts'
import { Receiver } from './webhooks/receiver.ts'
import { Recorder } from './webhooks/recorder.ts'
import { Repeats } from './webhooks/repeats.ts'
import { Recall } from './webhooks/replay/recall.ts'
import { Replay } from './webhooks/replay/replay.ts'
import type { Verifier } from './webhooks/verify.ts'
import { createVerifier } from './webhooks/verify.ts'

export interface Foundations {
  readonly settings: Settings
  readonly credentials: Credentials
  readonly tools: Tools
  readonly log: Logger
  readonly store: Store
  readonly metrics: Metrics
  readonly traces: Traces | undefined
}

/** What every capability builds on. */
interface Core extends Foundations {
  readonly database: Database
  readonly worker: Worker
  readonly problems: Problems
  readonly http: HttpClient
  readonly poster: SignedPoster
  readonly platform: PlatformClient | undefined
  readonly redaction: Redaction
  readonly views: CallViews
  readonly reporter: RunReporter
  readonly notifier: Notifier | undefined
  readonly watches: Watches | undefined
  readonly calls: Calls
  readonly deadlines: Deadlines
  readonly feed: Feed
  readonly endings: Endings
}

interface Receiving {
  readonly verify: Verifier
  readonly receiver: Receiver
  readonly quarantine: Quarantine
  readonly replay: Replay
  readonly rules: Rules
  readonly adviser: Adviser
}

interface Running {
  readonly callbacks: CallbackTokens
  readonly executions: Executions
  readonly runner: Runner
}

export interface App extends Core, Receiving, Running {
  readonly audit: Audit
  readonly keyring: Keyring
  readonly gateway: Gateway | undefined
  readonly storeProbe: StoreProbe
  readonly finder: Finder
  readonly streams: Streams
  readonly results: Results
  readonly migrator: Migrator
  readonly eraser: Eraser
  readonly duties: Duties
}

function buildPlatform(
  { settings, log }: Foundations,
  http: HttpClient,
  problems: Problems,
): PlatformClient | undefined {
  const {
    UPSTREAM_URL: url,
    UPSTREAM_API_KEY: apiKey,
    UPSTREAM_TIMEOUT: timeoutMs,
    UPSTREAM_SYNC_TIMEOUT: syncTimeoutMs,
  } = settings
  const complaints = new ThrottledLog(log, 'error')
  const onUnauthorized = (status: number): void => {
    const message = `The platform answered ${status}: check UPSTREAM_API_KEY, and that it may act for the conversation's user.`
    complaints.write(message)
    problems.note('upstream_unauthorized', message)
  }
  const budget = new AnswerBudget(memoryLimit() / 16)
  return url && apiKey
    ? new PlatformClient(http, { url, apiKey, timeoutMs, syncTimeoutMs, budget, onUnauthorized })
    : undefined
}

function buildCore(foundations: Foundations): Core {
  const { settings, tools, log, store, metrics, traces } = foundations
  const database = new Database(store)
  const worker = new Worker(database, log)
  const problems = new Problems(database)
  const http = new HttpClient(settings)
  const poster = new SignedPoster(http, settings.OUTBOUND_SECRET ?? [])
  const platform = buildPlatform(foundations, http, problems)
  const redaction = new Redaction(settings.REDACT)
  const views = new CallViews(settings, redaction)
  const reporter = new RunReporter(log, metrics, problems)
  const notifier =
    settings.NOTIFY_URL &&
    new Notifier(database, views, worker, poster, {
      url: settings.NOTIFY_URL,
      types: settings.NOTIFY_ON,
      tools,
      log,
      problems,
      count: (outcome) => metrics.countNotification(outcome),
    })
  const planner = new Planner({ tools, worker, reporter, maxAgeMs: settings.TOOL_MAX_AGE })
  const watches = buildWatches(settings, tools, worker, database.clock)
  const forPlatform = [platform && shownCallsListener, watches].filter((listener) => listener !== undefined)
  const calls = new Calls(database, redaction, [planner, forPlatform, notifier ?? [], metrics, traces ?? []].flat())
  const deadlines = new Deadlines(database, calls, settings.STALL_AFTER)
  const feed = new Feed(database, (error) => worker.report(error))
  const endings = new Endings(feed, calls)
  return {
    ...foundations,
    database,
    worker,
    problems,
    http,
    poster,
    platform,
    redaction,
    views,
    reporter,
    notifier,
    watches,
    calls,
    deadlines,
    feed,
    endings,
  }
}

function buildReceiving({ settings, credentials, database, calls, deadlines, platform, problems }: Core): Receiving {
  const signatureHeaders = settings.WEBHOOK_SIGNATURE_HEADER ?? []
  const verify = createVerifier(
    settings.WEBHOOK_SCHEME,
    credentials.WEBHOOK_SECRET,
    signatureHeaders,
    settings.WEBHOOK_TOLERANCE,
  )
  const keepHeaders = headerFilter([...credentials.WEBHOOK_SECRET, ...credentials.API_TOKEN], signatureHeaders)
  const quarantine = new Quarantine(database, keepHeaders, settings.QUARANTINE_MAX_BYTES)
  const rules = rulesFrom(settings)
  const recorder = new Recorder(database, calls, deadlines, keepHeaders, platform && new Repeats(database, platform))
  const receiver = new Receiver(rules, recorder, quarantine, problems)
  const replay = new Replay(rules, new Recall(database, calls, rules, settings.RETENTION), recorder, quarantine)
  return { verify, receiver, quarantine, replay, rules, adviser: new Adviser(database, quarantine, settings) }
}

function buildRunning(core: Core): Running {
  const { settings, credentials, database, calls, worker, poster, traces } = core
  const { TOOL_MAX_AGE: maxAgeMs, MAX_BODY_BYTES: maxAnswerBytes } = settings
  const callbacks = new CallbackTokens(credentials.WEBHOOK_SECRET)
  const executions = new Executions(database, calls, worker, maxAgeMs)
  const handlers = new HandlerClient({ poster, maxAnswerBytes })
  const attempts = new Attempts({
    ...core,
    handlers,
    executions,
    callbacks,
    traceparentOf: (call) => traces?.traceparentOf(call),
  })
  return { callbacks, executions, runner: new Runner({ ...core, executions, attempts, maxAgeMs }) }
}

function buildGateway({ settings, database, tools, http }: Core, notes: Notes): Gateway | undefined {
  const { UPSTREAM_URL: url, UPSTREAM_API_KEY: apiKey, UPSTREAM_SYNC_TIMEOUT: timeoutMs } = settings
  if (!url || !apiKey) return undefined
  return new Gateway({
    upstream: new Upstream(http, { url, apiKey, timeoutMs }),
    listings: new ListingFilter(database, tools),
    notes,
    hasTools: tools.areConfigured,
    maxBytes: settings.MAX_BODY_BYTES,
  })
}

function sweepsOf(
  { settings, database, calls, deadlines, problems }: Core,
  executions: Executions,
  migrator: Migrator,
): Sweep[] {
  const { RETENTION } = settings
  const retention = new Retention(database, calls, RETENTION)
  const changeRetention = new ChangeRetention(database, RETENTION)
  const keptSince = (): number => database.clock.earliest() - RETENTION
  const every = (everyMs: number, pass: Sweep['pass']): Sweep => ({ everyMs, pass })
  return [
    every(SECOND, () => migrator.sweep()),
    every(SECOND / 4, () => deadlines.markOverdue()),
    every(SECOND / 4, () => executions.sweep()),
    every(SECOND / 4, () => retention.removeExpired()),
    every(SECOND, () => changeRetention.sweep()),
    every(SECOND, () => deleteDue(database, KEPT_DUPLICATE, KEPT_DUPLICATES, keptSince())),
    every(SECOND, () => deleteDue(database, CONVERSATION, CONVERSATIONS_BY_AGE, keptSince())),
    every(SECOND, () => forgetUsedKeys(database, calls, RETENTION)),
    every(MINUTE, () => forgetOldShownCalls(database)),
    // The migration has a use for expired jobs.
    every(
      MINUTE,
      async () => (await migrator.isDone()) && deleteDue(database, JOB, EXPIRING_JOBS, database.clock.earliest()),
    ),
    every(2 * SECOND, () => calls.redaction.agreeOnKey(database)),
    every(2 * SECOND, () => problems.save()),
    every(MINUTE, () => problems.removeExpired()),
    every(30 * SECOND, () => refreshNamedTools(database, calls)),
  ]
}

export function buildApp(foundations: Foundations): App {
  const core = buildCore(foundations)
  const { log, database, worker, problems, platform, views, notifier, calls, deadlines, feed } = core
  const receiving = buildReceiving(core)
  const running = buildRunning(core)
  const eraser = new Eraser({
    ...core,
    deliveries: new LooseDeliveries(database, calls, receiving.quarantine, receiving.rules),
  })
  const forwarder = new Forwarder(database, calls, worker, platform)
  const migrator = new Migrator(database, migrations(calls), log)
  const storeProbe = new StoreProbe(database, problems)
  const watching = watchingDuties(core, storeProbe)
  const notes = new Notes(database, worker, core.watches)
  return {
    ...core,
    ...receiving,
    eraser,
    ...running,
    audit: auditTo(log),
    keyring: keyringOf(core.settings, core.credentials, running.callbacks),
    gateway: buildGateway(core, notes),
    storeProbe,
    finder: new Finder(database, deadlines, core.redaction, migrator),
    streams: new Streams(database, feed, new FrameWriter(database, views)),
    results: new Results(calls, worker, new Intake(database, calls, worker), forwarder, platform),
    migrator,
    duties: {
      queues: [forwarder, eraser, notifier?.queues() ?? [], watching.queues].flat(),
      groups: [running.runner],
      sweeps: [
        ...sweepsOf(core, running.executions, migrator),
        ...watching.sweeps,
        { everyMs: SECOND, pass: () => notes.sweep() },
      ],
    },
  }
}
