import { Gauge, Registry } from '@prometheus-io/client'
import { readTotals } from '../calls/statistics/read.ts'
import { OPEN_STATUSES } from '../lifecycle/vocabulary.ts'
import type { StoreProbe } from '../problems/store-probe.ts'
import type { Database } from '../store/database.ts'
import { ApiError } from '../support/errors.ts'

export interface Measured {
  readonly database: Database
  readonly storeProbe: StoreProbe
  readonly quarantine: { readonly maxBytes: number; count(): Promise<number>; bytes(): Promise<number> }
  readonly streams: { readonly count: number }
}

/** How things stand at a scrape. While the store is down its figures are left out, as zeros would be false. */
export async function readGauges({ database, storeProbe, quarantine, streams }: Measured): Promise<Registry> {
  const registry = new Registry()
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge<string> =>
    new Gauge({ name: `toolhook_${name}`, help, labelNames, registers: [registry] })

  const { usedBytes, limitBytes } = database.store.usage()
  gauge('store_used_bytes', "The embedded store's size, or the memory of the fullest Redis primary").set(usedBytes)
  gauge('store_full_ratio', 'That size against the disk, MEMORY_BUDGET or maxmemory; 0 with no limit').set(
    usedBytes / limitBytes,
  )
  gauge('open_streams', 'Readers of /v1/stream on this replica').set(streams.count)

  const outage = storeProbe.outage()
  const up = gauge('store_up', 'Whether the store answered this scrape')
  try {
    const [totals, count, bytes] = await Promise.all([readTotals(database), quarantine.count(), quarantine.bytes()])
    const open = gauge('open_calls', 'Calls that have not ended, by status', 'status')
    for (const status of OPEN_STATUSES) open.set({ status }, totals.byStatus[status])
    const oldestAge = totals.oldestQueuedAt ? (Date.now() - Date.parse(totals.oldestQueuedAt)) / 1000 : 0
    gauge('retained_calls', 'All calls in the store').set(totals.total)
    gauge('overdue_calls', 'Calls past their approval deadline or STALL_AFTER').set(totals.overdue)
    gauge('queued_results', 'Results that the platform has not taken yet').set(totals.bySubmission.queued)
    gauge('oldest_queued_result_age_seconds', 'How long the oldest of them has waited').set(oldestAge)
    gauge('quarantined_deliveries', 'Deliveries in quarantine').set(count)
    gauge('quarantine_full_ratio', 'Their size against QUARANTINE_MAX_BYTES').set(bytes / quarantine.maxBytes)
    up.set(1)
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
  } finally {
    gauge('store_writable', 'Whether this replica could store an event now').set((await outage) ? 0 : 1)
  }
  return registry
}
