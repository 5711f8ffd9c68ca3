// A backup reads its records at different moments, so those that must agree with others are not copied, but worked out
// anew. Indexes and tallies always are. Any other kind of record is copied as it is, with no code here.

import { firstIdOf } from '../calls/call-ids.ts'
import { CALL } from '../calls/kind.ts'
import { restoreCall, SHARED_ID } from '../calls/shared-ids.ts'
import type { Job, JobOrder } from '../jobs/job.ts'
import { JOB, newJob, partsOfQueue } from '../jobs/job.ts'
import type { Call } from '../lifecycle/call.ts'
import { isOpen } from '../lifecycle/execution.ts'
import { isUnsettled } from '../lifecycle/submission.ts'
import { IMPORT } from '../migrations/journal/import.ts'
import { PROGRESS } from '../migrations/progress.ts'
import { FORWARD_QUEUE, forwardOrder } from '../results/outgoing.ts'
import type { Kind } from '../store/kind.ts'
import type { Transaction } from '../store/transaction.ts'
import { RUN_QUEUES, runOrder } from '../tools/planner.ts'
import type { Quarantined } from '../webhooks/quarantine/records.ts'
import { addToQuarantine, QUARANTINE_SIZE, QUARANTINED, quarantineLockFor } from '../webhooks/quarantine/records.ts'

const WORKED_OUT: readonly Kind<unknown>[] = [SHARED_ID, QUARANTINE_SIZE, PROGRESS, IMPORT]

/** Records that change a common one take turns. */
export function lockFor(kind: Kind<unknown>, id: string): string {
  if (kind === QUARANTINED) return quarantineLockFor(id)
  return kind === CALL ? firstIdOf(id) : id
}

/** Since the backup, its tool may have run, and its result may have been sent. */
function restoreCallWithJobs(transaction: Transaction, call: Call): void {
  const { execution, submission } = call
  const resume = (order: JobOrder): void =>
    transaction.put(JOB, order.id, { ...newJob(order, transaction.now), wasInterrupted: true })
  restoreCall(
    transaction,
    execution && isOpen(execution) ? { ...call, execution: { ...execution, wasRestored: true } } : call,
  )
  if (execution?.state === 'queued' || execution?.state === 'running') resume(runOrder(call))
  if (submission && isUnsettled(submission)) resume(forwardOrder(call))
}

function restoreJob(transaction: Transaction, job: Job): void {
  if ([FORWARD_QUEUE, RUN_QUEUES].includes(partsOfQueue(job.queue)[0])) return
  transaction.put(
    JOB,
    job.id,
    job.lease === null ? job : { ...job, lease: null, dueAt: transaction.now, wasInterrupted: true },
  )
}

export function restoreRecord(transaction: Transaction, kind: Kind<unknown>, id: string, value: unknown): void {
  // A backup may hold a record twice.
  if (WORKED_OUT.includes(kind) || transaction.guess(kind, id) !== undefined) return
  if (kind === CALL) restoreCallWithJobs(transaction, value as Call)
  else if (kind === JOB) restoreJob(transaction, value as Job)
  else if (kind === QUARANTINED) addToQuarantine(transaction, value as Quarantined)
  else transaction.put(kind, id, value)
}
