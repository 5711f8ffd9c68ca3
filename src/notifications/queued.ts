import { EXPIRING_JOBS, JOB } from '../jobs/job.ts'
import type { ChangeType } from '../lifecycle/vocabulary.ts'
import type { Database } from '../store/database.ts'
import { eachPage } from '../store/paging.ts'
import { digest } from '../support/json/equality.ts'
import type { Notification } from './schemas.ts'

/** Someone's agent waits on an approval, so those have requests of their own, and the first turn. */
export const APPROVALS = 'notify-approvals'
export const TROUBLE = 'notify'
export const ROUTINE = 'notify-routine'
export const QUEUE_OF: Partial<Record<ChangeType, string>> = {
  'call.approval_required': APPROVALS,
  'call.started': ROUTINE,
  'call.ended': ROUTINE,
  'result.delivered': ROUTINE,
}

const PAGE_SIZE = 100

/** A job's payload: the notification as it first was, and for an erasure, whose it is. */
export interface QueuedNotification extends Notification {
  readonly userDigest?: string | undefined
}

export function digestOfUser(userId: string): string {
  return digest(JSON.stringify(userId))
}

export async function dropNotifications(
  database: Database,
  isUnwanted: (queued: QueuedNotification) => Promise<boolean>,
): Promise<void> {
  // Unlike its place in its queue, a job's place in this index does not move while it is being retried.
  for await (const { found } of eachPage(database, JOB, { indexes: [EXPIRING_JOBS], limit: PAGE_SIZE }))
    await Promise.all(
      found.map(async ({ value: { id, queue, payload } }) => {
        if ([APPROVALS, TROUBLE, ROUTINE].includes(queue) && (await isUnwanted(JSON.parse(payload))))
          await database.transactEvenWhenFull(id, (transaction) => transaction.delete(JOB, id))
      }),
    )
}
