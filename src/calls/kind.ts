import { type Call, endingOf, openingOf } from '../lifecycle/call.js'
import type { Kind } from '../store/transaction.js'
import { decodeCall, encodeCall } from './codec.js'
import { familyEntriesOf } from './family-index.js'
import { entriesOf } from './indexes.js'
import { talliesOf } from './tallies.js'

export const CALL: Kind<Call> = {
  letter: 'c',
  isSettled: (call) => Boolean(openingOf(call) && endingOf(call)),
  encode: encodeCall,
  decode: decodeCall,
  footprint(call, other) {
    const entries = entriesOf(call, other)
    return { entries: call.sharesId ? entries.concat(familyEntriesOf(call)) : entries, tallies: talliesOf(call) }
  },
}
