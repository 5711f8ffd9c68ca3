// The listing can lag both ways: it may show a call that is over, and lack one that has begun. So a listed call that
// equals a finished one is new only if the listing has dropped that one in between. These are the notes that tell.
import { SECOND } from '../support/units.ts'
import type { ListedDigests } from './listed.ts'
import { digestsMatch } from './listed.ts'

const LONGEST_LAG_MS = 30 * SECOND
/** Of the calls that the listing no longer has. Forgetting one only delays its repeat. */
const MOST_ABSENT = 64

/** An unbroken series of listings that had a call. */
export interface Sighting extends ListedDigests {
  readonly lastSeenAt: number
  /** When the listing just before the series was asked. */
  readonly lackedAt: number | null
  /** The end of the series before that. */
  readonly hadAt: number | null
}

/** What the successful listings of one conversation have shown. */
export interface Sightings {
  /** When the last was asked. */
  readonly listedAt: number | null
  readonly present: readonly Sighting[]
  /** Oldest first. */
  readonly absent: readonly Sighting[]
}

export const NO_SIGHTINGS: Sightings = { listedAt: null, present: [], absent: [] }

/** For a call in the listing that follows those, and that was asked at `askedAt`. */
export function sightingOf(
  { listedAt, present, absent }: Sightings,
  digests: ListedDigests,
  askedAt: number,
): Sighting {
  const isIt = (other: Sighting): boolean => digestsMatch(other, digests)
  const { lackedAt, hadAt } = present.find(isIt) ?? {
    // Another replica's clock may be ahead.
    lackedAt: listedAt && Math.min(listedAt, askedAt),
    hadAt: absent.findLast(isIt)?.lastSeenAt ?? null,
  }
  return { ...digests, lastSeenAt: askedAt, lackedAt, hadAt }
}

/** `now` is after the listing's calls were stored, so that it counts as one that had them. */
export function withListing(before: Sightings, seen: readonly Sighting[], askedAt: number, now: number): Sightings {
  const isAbsent = (old: Sighting): boolean => !seen.some((each) => digestsMatch(each, old))
  return {
    listedAt: Math.min(askedAt, now),
    present: seen.map((sighting) => ({ ...sighting, lastSeenAt: now })),
    absent: [...before.absent, ...before.present].filter(isAbsent).slice(-MOST_ABSENT),
  }
}

/** The latest time at which a listing is said to have lacked something. */
export function lastLackAt({ listedAt, present }: Sightings): number {
  return Math.max(listedAt ?? 0, ...present.map(({ lackedAt }) => lackedAt ?? 0))
}

/** Whether the listing dropped a finished call before it showed what it does now. */
export function wasDropped({ lackedAt, hadAt }: Sighting, createdAt: number, finishedAt: number): boolean {
  if (lackedAt === null || lackedAt <= finishedAt) return false
  return (hadAt !== null && hadAt >= createdAt) || lackedAt >= finishedAt + LONGEST_LAG_MS
}
