import type { Call } from '../lifecycle/call.ts'
import { argumentsOf, endingOf } from '../lifecycle/call.ts'
import { jsonAt } from '../lifecycle/event.ts'
import { fieldOf } from '../lifecycle/submission.ts'
import { scalarsIn } from '../support/json/scalars.ts'
import { isEmptyObject } from '../support/json/values.ts'
import { folded } from '../support/letter-case.ts'
import { MASK } from '../support/masking/mask.ts'

/** Makes a test for `wanted` as a part of a string or a number in a call's arguments or result. */
export function textSearch(wanted: string): (call: Call) => boolean {
  const needle = folded(wanted)
  const holdsIt = (json: string | null | undefined): boolean => {
    // Without escapes, what is not in the text is in none of its values.
    if (!json || !(json.includes('\\') || folded(json).includes(needle))) return false
    return scalarsIn(json).some(({ text, isKey }) => !isKey && text !== MASK && folded(text).includes(needle))
  }
  return (call) => {
    const ending = endingOf(call)
    const ofEvent = ending && jsonAt(ending, ending.resultSpan)
    return (
      holdsIt(argumentsOf(call)) ||
      holdsIt(ofEvent && !isEmptyObject(ofEvent) ? ofEvent : call.submission && fieldOf(call.submission, 'resultJson'))
    )
  }
}
