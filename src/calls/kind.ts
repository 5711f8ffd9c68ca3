import { type Call, endingOf, openingOf } from '../lifecycle/call.ts'
import type { Kind } from '../store/kind.ts'
import { CALL_LETTER, numberOf } from './call-ids.ts'
import { decodeCall, encodeCall } from './codec.ts'
import { rowsInFormat1 } from './format-1.ts'
import { entriesOf, INDEX_USES } from './indexes.ts'
import { sharedIdEntriesOf } from './shared-id-index.ts'
import { MOST_SUMMARISED } from './shared-id-summary.ts'
import { talliesOf } from './statistics/tallies.ts'

/** Format 1 had no summaries. */
export function isIndexed(call: Call): boolean {
  return call.sharesId && (call.format === 1 || numberOf(call) >= MOST_SUMMARISED)
}

export const CALL: Kind<Call> = {
  letter: CALL_LETTER,
  name: 'calls',
  fields: ['position', 'conversation_key', 'tool_call_id', 'tool_name', 'run_id', 'user_id'],
  indexUses: INDEX_USES,
  isSettled: (call) => Boolean(openingOf(call) && endingOf(call)),
  encode: encodeCall,
  decode: decodeCall,
  indexRows(call, other) {
    const entries = entriesOf(call, other?.format === call.format ? other : undefined)
    const rows = {
      entries: isIndexed(call) ? entries.concat(sharedIdEntriesOf(call)) : entries,
      tallies: call.erased ? [] : talliesOf(call),
    }
    return call.format === 1 ? rowsInFormat1(call, rows) : rows
  },
}
