import type { Random } from '../chaos/random.ts'

/** Makes one input from its choices, and throws if the code under test gets it wrong. */
export type Trial = (random: Random, note: Note) => unknown

export interface Note {
  /** What a failure should show. */
  input(value: unknown): void
  /** Counts how a trial ended, so that a run shows whether it reached each case. */
  outcome(name: string): void
}

export interface Fuzzer {
  summary: string
  /** Gives its trials by name. What it starts for them goes on `cleanUp`. */
  prepare(cleanUp: AsyncDisposableStack): Record<string, Trial> | Promise<Record<string, Trial>>
}
