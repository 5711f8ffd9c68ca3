import type { Logger } from 'pino'
import type { Calls } from '../../calls/calls.ts'
import type { Settings } from '../../config/settings.ts'
import type { Tools } from '../../config/tools.ts'
import { deleteDue } from '../../jobs/sweep.ts'
import type { Duties, Worker } from '../../jobs/worker.ts'
import type { PlatformClient } from '../../platform/client.ts'
import type { StoreProbe } from '../../problems/store-probe.ts'
import type { Database } from '../../store/database.ts'
import { MINUTE, SECOND } from '../../support/units.ts'
import type { WaryClock } from '../../support/wary-clock.ts'
import { ListedCalls } from './listed-calls.ts'
import { Recovery } from './recovery.ts'
import { WATCH, WATCHES_BY_AGE } from './watch.ts'
import { Watcher } from './watcher.ts'
import { Watches } from './watches.ts'

export interface WatchingParts {
  readonly settings: Settings
  readonly log: Logger
  readonly database: Database
  readonly worker: Worker
  readonly calls: Calls
  readonly tools: Tools
  readonly platform: PlatformClient | undefined
  readonly watches: Watches | undefined
}

/** Undefined where nothing is watched. */
export function buildWatches(
  { WATCH_FOR, RETENTION }: Settings,
  tools: Tools,
  worker: Worker,
  clock: WaryClock,
): Watches | undefined {
  return tools.areConfigured && WATCH_FOR > 0
    ? new Watches({ tools, worker, clock, retentionMs: RETENTION })
    : undefined
}

/** What the worker does for watches. Those of an earlier start expire even where nothing is watched now. */
export function watchingDuties(parts: WatchingParts, storeProbe: StoreProbe): Omit<Duties, 'groups'> {
  const { settings, database, platform, watches } = parts
  const { WATCH_FOR: watchForMs, WATCH_RATE: perSecond, STALL_AFTER: stallAfter, TOOL_MAX_AGE: maxAgeMs } = settings
  const expiry = {
    everyMs: MINUTE,
    pass: () => deleteDue(database, WATCH, WATCHES_BY_AGE, database.clock.earliest() - settings.RETENTION),
  }
  if (!watches || !platform) return { queues: [], sweeps: [expiry] }

  const listedCalls = new ListedCalls({ ...parts, maxAgeMs })
  const recovery = new Recovery({ ...parts, watches, perSecond, storeProbe })
  return {
    queues: [new Watcher({ ...parts, platform, watches, listedCalls, watchForMs, stallAfter, perSecond })],
    sweeps: [expiry, { everyMs: SECOND, pass: () => recovery.sweep() }],
  }
}
