import { UNFINISHED_RESTORE } from './backup/restore.ts'
import { CONVERSATION } from './calls/conversations.ts'
import { CALL } from './calls/kind.ts'
import { SEAL_KEY } from './calls/redaction.ts'
import { SHARED_ID } from './calls/shared-ids.ts'
import { JOB } from './jobs/job.ts'
import { IMPORT } from './migrations/journal/import.ts'
import { PROGRESS } from './migrations/progress.ts'
import { HOLD } from './notifications/pace.ts'
import { LEDGER } from './problems/problems.ts'
import { USED_KEY } from './results/idempotency.ts'
import type { Kind } from './store/kind.ts'
import { SHOWN } from './tools/shown.ts'
import { WATCH_PAUSE } from './tools/watching/rate.ts'
import { WATCH } from './tools/watching/watch.ts'
import { KEPT_DUPLICATE } from './webhooks/quarantine/kept-duplicates.ts'
import { QUARANTINE_SIZE, QUARANTINED } from './webhooks/quarantine/records.ts'

/** Every kind of record that toolhook stores. Each has a letter of its own. */
export const KINDS: readonly Kind<unknown>[] = [
  CALL,
  SHARED_ID,
  JOB,
  SEAL_KEY,
  CONVERSATION,
  USED_KEY,
  WATCH,
  WATCH_PAUSE,
  SHOWN,
  QUARANTINED,
  QUARANTINE_SIZE,
  KEPT_DUPLICATE,
  HOLD,
  LEDGER,
  PROGRESS,
  IMPORT,
  UNFINISHED_RESTORE,
]
