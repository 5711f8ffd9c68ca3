import type { Random } from './random.ts'

export interface Fault {
  name: string
  /** `store`, a replica's name, or a peer's. */
  target: string
  isCrash?: boolean
  /** Does the harm, and returns once it has been undone. */
  inflict(random: Random): Promise<void>
}

export interface InflictedFault extends Fault {
  from: number
  to: number
}
