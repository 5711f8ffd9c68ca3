import type { Call } from '../lifecycle/call.ts'
import type { ResultVerdict } from '../lifecycle/place-result.ts'
import type { ExpectedStatus } from '../lifecycle/vocabulary.ts'
import type { Outgoing } from './outgoing.ts'

/** What became of one result of a request. */
export interface Taken {
  readonly verdict: ResultVerdict
  readonly call: Call
  readonly expectedStatus: ExpectedStatus
  /** Set when it is new. */
  readonly outgoing?: Outgoing
}
