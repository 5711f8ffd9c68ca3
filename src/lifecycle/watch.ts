// Why the listing is being asked about a conversation, how often, and for how long.

import type { PendingTool } from '../platform/listing.ts'
import { MINUTE, SECOND } from '../support/units.ts'
import type { Call } from './call.ts'
import { idleSince, timerOf } from './call.ts'
import { isListedForApproval } from './listed.ts'
import { awaitsPlatformApproval } from './place-listed.ts'

/** How far back a recovery looks, how long it goes on, and how late an approval is still looked for. */
export const RECOVERY_MS = 10 * MINUTE

const BRISK_FOR_MS = 30 * SECOND
const BRISK_EVERY_MS = SECOND
const SLOW_EVERY_MS = 5 * SECOND

/** A watch goes on for as long as it has any of these. */
export interface Reasons {
  /** The last message or result, after which the agent may call a tool. */
  readonly activeAt: number | null
  /** The keys of the calls that await the platform's approval. */
  readonly approvals: readonly string[]
  /** When toolhook started, or its store came back. Events may have been missed before. */
  readonly recoveredAt: number | null
}

export const NO_REASONS: Reasons = { activeAt: null, approvals: [], recoveredAt: null }

export function hasReason({ activeAt, approvals, recoveredAt }: Reasons): boolean {
  return activeAt !== null || approvals.length > 0 || recoveredAt !== null
}

/** Such a watch yields to the others. */
export function isOnlyRecovering(reasons: Reasons): boolean {
  return !hasReason({ ...reasons, recoveredAt: null })
}

/** Takes away those that were found to be `over`. One that has been renewed since then stays. */
export function withoutReasons(reasons: Reasons, over: Reasons): Reasons {
  return {
    activeAt: reasons.activeAt === over.activeAt ? null : reasons.activeAt,
    approvals: reasons.approvals.filter((key) => !over.approvals.includes(key)),
    recoveredAt: reasons.recoveredAt === over.recoveredAt ? null : reasons.recoveredAt,
  }
}

/** A clock that was ahead must neither end a watch nor make it endless. */
export function activeNoLaterThan(reasons: Reasons, now: number): Reasons {
  return { ...reasons, activeAt: reasons.activeAt && Math.min(reasons.activeAt, now) }
}

/** A time that is far ahead was set by a clock that was wrong, and must not make a watch endless. */
export function isRecent(time: number | null, ms: number, now: number): boolean {
  return time !== null && Math.abs(now - time) < ms
}

export function nextListingAt({ activeAt }: Reasons, askedAt: number): number {
  return askedAt + (isRecent(activeAt, BRISK_FOR_MS, askedAt) ? BRISK_EVERY_MS : SLOW_EVERY_MS)
}

/** An approval may come at the last moment, so one listing must be asked after the deadline. */
export function isStillAwaited(deadline: number, listedAt: number | null, now: number): boolean {
  return (listedAt ?? 0) <= deadline && now < deadline + RECOVERY_MS
}

export function isApprovalWatched(call: Call, listedAt: number | null, stallAfter: number, now: number): boolean {
  const timer = awaitsPlatformApproval(call) && timerOf(call)
  if (!timer) return false
  return isStillAwaited(timer.from + (timer.kind === 'stall' ? stallAfter : 0), listedAt, now)
}

/** Until when to wait for the calls that only the listing shows to await approval, if it has any. */
export function listedApprovalsDueAt(tools: readonly PendingTool[], stallsAt: number): number | null {
  const deadlines = tools.filter(isListedForApproval).map(({ approvalDeadline }) => approvalDeadline ?? stallsAt)
  return deadlines.length === 0 ? null : deadlines.reduce((a, b) => Math.max(a, b))
}

/** Whether toolhook has yet to run it or to deliver its result, after which the agent may go on. */
export function keepsWatchAlive(call: Call): boolean {
  return call.execution !== null && idleSince(call) === undefined
}

/** Its result begins a watch: a deferred one may come long after the last, and events may still be getting lost. */
export function resultBeginsWatch({ execution, events }: Call): boolean {
  return execution !== null && (execution.attempts.at(-1)?.status === 202 || events.length === 0)
}

/** Whether WATCH_FOR still runs. A watch whose time ran out while it got no answer, as in an outage, waits for one. */
export function isInItsTime(activeAt: number, watchForMs: number, answeredAt: number | null, now: number): boolean {
  const wasNeglected = !isRecent(answeredAt, 2 * SLOW_EVERY_MS, now)
  return isRecent(activeAt, watchForMs + (wasNeglected ? RECOVERY_MS : 0), now)
}
