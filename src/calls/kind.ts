import { type Call, endingOf, openingOf } from '../lifecycle/call.ts'
import type { Kind } from '../store/kind.ts'
import { decodeCall, encodeCall } from './codec.ts'
import { entriesOf } from './indexes.ts'
import { sharedIdEntriesOf } from './shared-id-index.ts'
import { talliesOf } from './statistics/tallies.ts'

export const CALL: Kind<Call> = {
  letter: 'c',
  isSettled: (call) => Boolean(openingOf(call) && endingOf(call)),
  encode: encodeCall,
  decode: decodeCall,
  indexRows(call, other) {
    const entries = entriesOf(call, other)
    return { entries: call.sharesId ? entries.concat(sharedIdEntriesOf(call)) : entries, tallies: talliesOf(call) }
  },
}
