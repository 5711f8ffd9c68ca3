// The platform gives a result to whichever pending call has its id and name. These rules keep it from another call.

import type { Listing } from '../platform/listing.ts'
import { SECOND } from '../support/units.ts'
import type { Call } from './call.ts'
import { openingOf } from './call.ts'
import { hasIdAndNameOf, isListed, isListedByArguments } from './listed.ts'
import type { Submission } from './submission.ts'

const RECENT_MS = 10 * SECOND

/** The latest other calls with its conversation, id and name, whatever their runs. */
export interface Namesakes {
  readonly older: readonly Call[]
  readonly newer: readonly Call[]
}

export type SendVerdict = 'send' | 'wait' | 'not pending' | 'superseded'

/** Whether `other` began after `call` by the platform's clock, though toolhook heard of it first. */
export function hasOvertaken(other: Call, call: Call): boolean {
  // A client's result is for whichever call is pending, and is only filed under this one.
  if (call.submission?.source === 'client') return false
  const [theirs, ours] = [openingOf(other), openingOf(call)]
  return Boolean(theirs && ours && theirs.occurredAt > ours.occurredAt && theirs.receivedAt <= ours.receivedAt)
}

/** Whether so much may have happened that the listing must be asked, even if no newer call is known. */
export function mayBeOutdated(call: Call, submission: Submission, createdAt: number, now: number): boolean {
  if (submission.attempts > 0 || submission.recheck || submission.history.length > 0) return true
  const beganAt = Math.min(createdAt, openingOf(call)?.occurredAt ?? createdAt)
  return submission.source !== 'client' && Math.abs(now - beganAt) > RECENT_MS
}

export function judgeSending(
  call: Call,
  { recheck }: Submission,
  listing: Listing,
  { older, newer }: Namesakes,
): SendVerdict {
  if (listing.kind === 'failed') return 'wait'
  if (listing.kind === 'unsupported') return newer.length === 0 ? 'send' : 'superseded'
  const { tools } = listing
  if (isListed(call, tools)) {
    // With a newer call listed beside it, the platform may give the result to either.
    const isAlone = isListedByArguments(call, tools) && !newer.some((other) => isListed(other, tools))
    return newer.length === 0 || isAlone ? 'send' : 'superseded'
  }
  if (recheck) return 'not pending'
  if (older.some((other) => isListedByArguments(other, tools))) return 'wait'
  return newer.length === 0 && !tools.some((tool) => hasIdAndNameOf(tool, call)) ? 'send' : 'superseded'
}
