import { type CallSeries, conversation, usualCall } from './calls.ts'
import { OPEN_CALLS } from './workload.ts'

/** In calls. The platform publishes no such figures, so this assumes many short conversations and a few long ones. */
export const LENGTHS = [1, 2, 3, 5, 8, 12, 20, 40, 100]
export const CALLS_AT_ONCE = 8

/** So many that a call has ended before its conversation's next one starts. */
const SIDE_BY_SIDE = OPEN_CALLS * 2
const CONVERSATION_AT_STEP = LENGTHS.flatMap((length, number) => Array<number>(length).fill(number))

/** As an agent works: it waits for a call's end, and then makes the next. */
export const callsInTurn: CallSeries = (number) => {
  const thread = number % SIDE_BY_SIDE
  // Each thread begins at another step, so that every moment has conversations of every age.
  const step = Math.floor(number / SIDE_BY_SIDE) + thread
  const cycle = Math.floor(step / CONVERSATION_AT_STEP.length)
  const nth = cycle * LENGTHS.length + (CONVERSATION_AT_STEP[step % CONVERSATION_AT_STEP.length] as number)
  return { ...usualCall(number), ...conversation(nth * SIDE_BY_SIDE + thread) }
}

/** The hardest to tell apart: calls of one tool that are all open at once. */
export const callsAtOnce: CallSeries = (number) => {
  const { conversationKey, runId, userId, name } = usualCall(number - (number % CALLS_AT_ONCE))
  return { ...usualCall(number), conversationKey, runId, userId, name }
}
