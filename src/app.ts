// Wires the parts together. Nothing here listens or starts: service.ts does that.

import type { Logger } from 'pino'
import type { Observer } from './calls/calls.ts'
import { Calls } from './calls/calls.ts'
import { Deadlines } from './calls/deadlines.ts'
import { Finder } from './calls/finder.ts'
import { Retention } from './calls/retention.ts'
import { refreshNamedTools } from './calls/statistics/read.ts'
import { CallViews } from './calls/view.ts'
import { Endings } from './changes/endings.ts'
import { Feed } from './changes/feed.ts'
import { FrameWriter } from './changes/frames.ts'
import { Streams } from './changes/streams.ts'
import type { Credentials } from './config/credentials.ts'
import type { Settings } from './config/settings.ts'
import { SignedPoster } from './jobs/signed-poster.ts'
import { deleteDue } from './jobs/sweep.ts'
import type { Duties } from './jobs/worker.ts'
import { Worker } from './jobs/worker.ts'
import { migrations } from './migrations/migrations.ts'
import { Migrator } from './migrations/migrator.ts'
import { Notifier } from './notifications/notifier.ts'
import { PlatformClient } from './platform/client.ts'
import { Problems } from './problems/problems.ts'
import { StoreProbe } from './problems/store-probe.ts'
import { Forwarder } from './results/forwarder.ts'
import { Intake } from './results/intake.ts'
import { Results } from './results/results.ts'
import { ChangeRetention } from './store/change-retention.ts'
import type { Store } from './store/contract.ts'
import { Database } from './store/database.ts'
import { Poster } from './support/outgoing/post.ts'
import { SECOND } from './support/units.ts'
import type { Metrics } from './telemetry/metrics.ts'
import { ToolRunner } from './tools/runner.ts'
import { envelopeFrom } from './webhooks/envelope.ts'
import { headerFilter } from './webhooks/quarantine/kept-delivery.ts'
import { KEPT_DUPLICATE, KEPT_DUPLICATES } from './webhooks/quarantine/kept-duplicates.ts'
import { Quarantine } from './webhooks/quarantine/quarantine.ts'
import { Replay } from './webhooks/quarantine/replay.ts'
import { Receiver } from './webhooks/receiver.ts'
import { Recorder } from './webhooks/recorder.ts'
import { createVerifier } from './webhooks/verify.ts'

export interface Foundations {
  readonly settings: Settings
  readonly credentials: Credentials
  readonly log: Logger
  readonly store: Store
  readonly metrics: Metrics
  readonly observers: readonly Observer[]
}

export type App = ReturnType<typeof buildApp>

export function buildApp({ settings, credentials, log, store, metrics, observers }: Foundations) {
  const database = new Database(store)
  const worker = new Worker(database, log)
  const poster = new Poster()
  const problems = new Problems(database)
  const storeProbe = new StoreProbe(database, problems)
  const calls: Calls = new Calls(database, {
    reactions: [(...change) => notifier?.react(...change), (...change) => runner?.react(...change)],
    observers,
  })
  const deadlines = new Deadlines(database, calls, settings.STALL_AFTER)
  const retention = new Retention(database, calls, settings.RETENTION)
  const finder = new Finder(database, deadlines)
  const views = new CallViews(settings.STALL_AFTER, settings.APPROVAL_URL)

  const signatureHeaders = settings.WEBHOOK_SIGNATURE_HEADER ?? []
  const verify = createVerifier(settings.WEBHOOK_SCHEME, credentials.WEBHOOK_SECRET, signatureHeaders)
  const keepHeaders = headerFilter([...credentials.WEBHOOK_SECRET, ...credentials.API_TOKEN], signatureHeaders)
  const quarantine = new Quarantine(database, keepHeaders, settings.QUARANTINE_MAX_BYTES)
  const recorder = new Recorder(database, calls, deadlines)
  const receiver = new Receiver(envelopeFrom(settings), keepHeaders, recorder, quarantine, problems)
  const replay = new Replay(database, calls, receiver, recorder, quarantine)

  const feed = new Feed(database, (error) => worker.report(error))
  const streams = new Streams(database, feed, new FrameWriter(database, views))
  const endings = new Endings(feed, calls)

  const { UPSTREAM_URL: url, UPSTREAM_API_KEY: apiKey } = settings
  const timeouts = { timeoutMs: settings.UPSTREAM_TIMEOUT, syncTimeoutMs: settings.UPSTREAM_SYNC_TIMEOUT }
  const platform = url && apiKey ? new PlatformClient(poster, { url, apiKey, ...timeouts }) : undefined
  const forwarder = new Forwarder(calls, worker, platform)
  const results = new Results(calls, worker, new Intake(database, calls, worker), forwarder, platform)

  const signed = new SignedPoster(poster, settings.OUTBOUND_SECRET ?? [])
  const notifier: Notifier | undefined =
    settings.NOTIFY_URL &&
    new Notifier(database, calls, views, worker, signed, {
      url: settings.NOTIFY_URL,
      types: settings.NOTIFY_ON,
      log,
      problems,
      count: (outcome) => metrics.countNotification(outcome),
    })
  const runner: ToolRunner | undefined =
    settings.TOOL_HANDLERS &&
    new ToolRunner(calls, views, worker, signed, endings, {
      handlers: settings.TOOL_HANDLERS,
      concurrency: settings.TOOL_CONCURRENCY,
      timeoutMs: settings.TOOL_TIMEOUT,
      maxAgeMs: settings.TOOL_MAX_AGE,
      maxAnswerBytes: settings.MAX_BODY_BYTES,
    })

  const migrator = new Migrator(database, migrations(calls), log)
  const changeRetention = new ChangeRetention(database, settings.RETENTION)
  const duties: Duties = {
    queues: [forwarder, notifier ?? [], runner?.queues() ?? []].flat(),
    groups: [],
    sweeps: [
      { everyMs: SECOND, pass: () => migrator.sweep() },
      { everyMs: SECOND / 4, pass: () => deadlines.markOverdue() },
      { everyMs: SECOND / 4, pass: () => retention.removeExpired() },
      { everyMs: SECOND, pass: () => changeRetention.sweep() },
      {
        everyMs: SECOND,
        pass: () => deleteDue(database, KEPT_DUPLICATE, KEPT_DUPLICATES, Date.now() - settings.RETENTION),
      },
      { everyMs: 2 * SECOND, pass: () => problems.save() },
      { everyMs: 60 * SECOND, pass: () => problems.removeExpired() },
      { everyMs: 30 * SECOND, pass: () => refreshNamedTools(database, calls) },
    ],
  }

  const waitForEnd = (key: string, signal: AbortSignal): Promise<boolean> => endings.waitFor(key, signal)
  return {
    settings,
    credentials,
    log,
    metrics,
    database,
    problems,
    storeProbe,
    worker,
    poster,
    calls,
    duties,
    migrator,
    finder,
    views,
    verify,
    receiver,
    quarantine,
    replay,
    feed,
    streams,
    waitForEnd,
    results,
  }
}
