import { HOUR, SECOND } from '../../../support/units.ts'

/** A stretch in which nothing starts or ends, and which is so long that it is drawn short. */
export interface Fold {
  from: number
  to: number
}

export interface Axis {
  /** Where a time lies, from 0 to 1. */
  placeOf(time: number): number
  ticks: number[]
  folds: Fold[]
}

const DIVISIONS = 4
const ROUND_SECONDS = [
  0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1800,
]

const SHORTEST_FOLD_MS = 30 * SECOND
const MOST_FOLDS = 3
/** A stretch is folded if it is this many times as long as all the shorter ones together. */
const DOMINANCE = 4
/** How wide a fold is drawn, beside all that is not folded. */
const FOLD_WIDTH = 0.4
/** The share of the axis that a tick's label needs. */
const LABEL_WIDTH = 0.17

const lengthOf = ({ from, to }: Fold): number => to - from
const totalOf = (stretches: Fold[]): number => stretches.reduce((sum, stretch) => sum + lengthOf(stretch), 0)

function divisionMs(lengthMs: number): number {
  const least = lengthMs / DIVISIONS
  return ROUND_SECONDS.map((seconds) => seconds * SECOND).find((ms) => ms >= least) ?? Math.ceil(least / HOUR) * HOUR
}

function foldsAmong(times: number[]): Fold[] {
  const gaps = times.slice(1).map((to, n) => ({ from: times[n] as number, to }))
  gaps.sort((a, b) => lengthOf(b) - lengthOf(a))
  const last = gaps.slice(0, MOST_FOLDS).findLastIndex((gap, n) => {
    const rest = totalOf(gaps.slice(n + 1))
    return rest > 0 && lengthOf(gap) >= Math.max(SHORTEST_FOLD_MS, DOMINANCE * rest)
  })
  return gaps.slice(0, last + 1).sort((a, b) => a.from - b.from)
}

/** An axis for every start and end of a run, on which one long wait leaves the other bars readable. */
export function axisOf(instants: number[]): Axis {
  const times = instants.toSorted((a, b) => a - b)
  const [origin = 0, end = 0] = [times[0], times.at(-1)]
  const folds = foldsAmong(times)
  const unfolded = end - origin - totalOf(folds)
  const division = divisionMs(unfolded)
  const foldMs = FOLD_WIDTH * unfolded
  const width = folds.length > 0 ? unfolded + folds.length * foldMs : division * DIVISIONS

  function placeOf(time: number): number {
    const saved = folds.reduce((sum, fold) => {
      const passed = Math.min(Math.max(time - fold.from, 0), lengthOf(fold))
      return sum + passed * (1 - foldMs / lengthOf(fold))
    }, 0)
    return (time - origin - saved) / width
  }

  // Past a fold, an offset from the start is too coarse to tell ticks apart.
  const room = folds[0] ? placeOf(folds[0].from) : 1
  const ticks = Array.from({ length: DIVISIONS }, (_, n) => n * division).filter(
    (ms) => ms / width + LABEL_WIDTH <= room,
  )
  return { placeOf, ticks: ticks.map((ms) => origin + ms), folds }
}
