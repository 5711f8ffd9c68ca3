// Each format's migration, for both stores. Replicas take events while it runs, so every step must be harmless to
// repeat, and the code must read a record of any format until the step has reached it.

import type { Calls } from '../calls/calls.ts'
import { CALL } from '../calls/kind.ts'
import { STATE_INDEXES } from '../calls/states.ts'
import { EXPIRING_JOBS, JOB, newJob } from '../jobs/job.ts'
import { awaitedSince } from '../lifecycle/call.ts'
import { newExecution } from '../lifecycle/execution.ts'
import { begun } from '../lifecycle/run.ts'
import type { Index } from '../store/contract.ts'
import type { Kind } from '../store/kind.ts'
import type { Transaction } from '../store/transaction.ts'
import { runOrder } from '../tools/planner.ts'

/** Passes over the records of some indexes. */
export interface Step<Value = unknown> {
  readonly kind: Kind<Value>
  readonly indexes: readonly Index[]
  upgrade(transaction: Transaction, id: string): void
}

export interface Migration {
  readonly toFormat: number
  readonly steps: readonly Step[]
}

/** Format 1 had a job for each run, and nothing on its call. */
function giveExecution(transaction: Transaction, calls: Calls, id: string): void {
  const job = transaction.guess(JOB, id)
  if (!job?.queue.startsWith('tool.')) return
  const call = calls.guess(transaction, job.payload)
  const opening = call && !call.submission && awaitedSince(call)
  transaction.delete(JOB, id)
  if (!opening) return
  const queued = newExecution(Math.min(opening.occurredAt, opening.receivedAt), 'event')
  // It retried after every 503, so any attempt may have taken effect.
  const wasTried = job.failures > 0 || job.lease !== null || job.wasInterrupted
  calls.saveQuietly(transaction, wasTried ? begun(call, queued, job.createdAt) : { ...call, execution: queued })
  transaction.put(JOB, id, { ...newJob(runOrder(call), transaction.now), wasInterrupted: wasTried })
}

export function migrations(calls: Calls): Migration[] {
  return [
    {
      toFormat: 2,
      steps: [
        { kind: JOB, indexes: [EXPIRING_JOBS], upgrade: (transaction, id) => giveExecution(transaction, calls, id) },
        {
          kind: CALL,
          indexes: STATE_INDEXES,
          upgrade(transaction, id) {
            const call = transaction.guess(CALL, id)
            if (call?.format === 1) calls.saveQuietly(transaction, { ...call })
          },
        },
      ],
    },
  ]
}
