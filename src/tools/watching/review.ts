import { findCall } from '../../calls/calls.ts'
import { findInConversation } from '../../calls/conversations.ts'
import type { Reasons } from '../../lifecycle/watch.ts'
import {
  isApprovalWatched,
  isInItsTime,
  isRecent,
  isStillAwaited,
  keepsWatchAlive,
  RECOVERY_MS,
} from '../../lifecycle/watch.ts'
import type { Database } from '../../store/database.ts'
import type { Watch } from './watch.ts'

export interface ReviewParts {
  readonly database: Database
  readonly watchForMs: number
  readonly stallAfter: number
}

/** A run that is still in hand is among a conversation's latest calls. */
const CALLS_LOOKED_AT = 256

async function isActive({ database, watchForMs }: ReviewParts, watch: Watch, now: number): Promise<boolean> {
  const { activeAt } = watch.reasons
  if (activeAt === null) return false
  const { sightings, listedApprovalsDueAt: dueAt } = watch
  const awaitsApproval = dueAt !== null && isStillAwaited(dueAt, sightings.listedAt, now)
  const { clock } = database
  const isOn = [clock.earliest(), clock.latest()].some((time) =>
    isInItsTime(activeAt, watchForMs, watch.answeredAt, time),
  )
  // A time that is ahead is put right when the turn closes.
  if (isOn || activeAt > clock.latest() || awaitsApproval) return true
  return (await findInConversation(database, watch.conversationKey, CALLS_LOOKED_AT, keepsWatchAlive)) !== undefined
}

/** Those of a watch's reasons that no longer hold. */
export async function reasonsOver(parts: ReviewParts, watch: Watch, now: number): Promise<Reasons> {
  const { activeAt, approvals, recoveredAt } = watch.reasons
  const over: string[] = []
  for (const key of approvals) {
    const call = await findCall(parts.database, key)
    if (!call || !isApprovalWatched(call, watch.sightings.listedAt, parts.stallAfter, now)) over.push(key)
  }
  return {
    activeAt: (await isActive(parts, watch, now)) ? null : activeAt,
    approvals: over,
    recoveredAt: isRecent(recoveredAt, RECOVERY_MS, now) ? null : recoveredAt,
  }
}
