import type { Call } from '../lifecycle/call.ts'
import { argumentsOf, endingOf } from '../lifecycle/call.ts'
import { jsonAt } from '../lifecycle/event.ts'
import { fieldOf } from '../lifecycle/submission.ts'
import { someScalar } from '../support/json/scalars.ts'
import { isEmptyObject } from '../support/json/values.ts'
import { MASK } from '../support/masking/keys.ts'

/** Lower case alone would keep ß from SS, and the two sigmas and the dotted I each apart. */
function folded(text: string): string {
  return text.toLowerCase().toUpperCase().replaceAll('I\u0307', 'I').normalize()
}

/** Makes a test for `wanted` as a part of a string or a number in a call's arguments or result. */
export function textSearch(wanted: string): (call: Call) => boolean {
  const needle = folded(wanted)
  const holdsIt = (json: string | null | undefined): boolean => {
    // Without escapes, what is not in the text is in none of its values.
    if (!json || !(json.includes('\\') || folded(json).includes(needle))) return false
    return someScalar(json, (text) => text !== MASK && folded(text).includes(needle))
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
