// Generators of what a platform might send. They draw on very few ids, names and runs, so that reuse is the rule.
import * as fc from 'fast-check'
import { TERMINAL_STATUSES } from '../../src/platform/wire.ts'
import { serverCall } from '../../src/simulator/calls.ts'
import { approvalRequired, ended, started } from '../../src/simulator/deliveries.ts'

const DEADLINE = new Date('2099-01-01T00:00:00Z')
export const STARTED_AT = new Date('2026-09-16T12:00:00Z')
export const ENDED_AT = new Date('2026-09-16T12:00:01Z')

const terminalStatus = fc.constantFrom(...TERMINAL_STATUSES)
const toolCallId = fc.constantFrom('call_0', 'call_1')
const toolName = fc.constantFrom('search', 'fetch')

/** One event of a planned call, as a delivery in the given conversation. */
export function deliveryOf({ id, name, runId, status, argumentsJson, resultJson }, conversationKey: string) {
  const call = serverCall({ conversationKey, id, name, runId, argumentsJson })
  if (status === 'EXECUTING') return started(call, STARTED_AT)
  if (status === 'REQUIRES_CONFIRMATION') return approvalRequired(call, DEADLINE, STARTED_AT)
  return ended(call, { status, resultJson }, ENDED_AT)
}

const loneCall = fc
  .record({
    opening: fc.constantFrom('EXECUTING', 'REQUIRES_CONFIRMATION'),
    ending: terminalStatus,
    argumentsJson: fc.constantFrom(undefined, {}, { n: 1 }),
    atTheEnd: fc.constantFrom('same', 'absent', 'edited'),
    lost: fc.constantFrom('none', 'none', 'opening', 'ending'),
  })
  .filter(({ opening, atTheEnd }) => atTheEnd !== 'edited' || opening === 'REQUIRES_CONFIRMATION')
  .map((call) => [call])

/** Calls that only their arguments tell apart. Order may decide if these are missing, or one asks for approval. */
const namesakes = fc
  .array(fc.record({ ending: terminalStatus, lost: fc.constantFrom('none', 'none', 'opening', 'ending') }), {
    minLength: 2,
    maxLength: 3,
  })
  .map((calls) => calls.map((call, n) => ({ ...call, opening: 'EXECUTING', argumentsJson: { n }, atTheEnd: 'same' })))

function planned(subject, { opening, ending, argumentsJson, atTheEnd, lost }) {
  const lastArguments = { same: argumentsJson, absent: undefined, edited: { edited: true } }[atTheEnd]
  const resultJson = ending === 'COMPLETED' ? { of: argumentsJson ?? null } : undefined
  return {
    opening: lost === 'opening' ? undefined : { ...subject, status: opening, argumentsJson },
    ending: lost === 'ending' ? undefined : { ...subject, status: ending, argumentsJson: lastArguments, resultJson },
    wasEdited: atTheEnd === 'edited',
  }
}

const callsOfOneId = fc.record({
  id: toolCallId,
  name: toolName,
  runs: fc.constantFrom([undefined], ['run_1'], ['run_1', 'run_2']),
  groups: fc.tuple(fc.oneof(loneCall, namesakes), fc.oneof(loneCall, namesakes)),
})

/** Calls whose outcome is promised not to depend on order, and their events, repeated and shuffled. */
export const orderlyHistory = fc
  .uniqueArray(callsOfOneId, { minLength: 1, maxLength: 3, selector: ({ id, name }) => id + name })
  .map((byId) =>
    byId.flatMap(({ id, name, runs, groups }) =>
      runs.flatMap((runId, n) => groups[n].map((call) => planned({ id, name, runId }, call))),
    ),
  )
  .chain((calls) => {
    const events = calls.flatMap(({ opening, ending }) => [opening, ending].filter(Boolean))
    const arrivals = fc.array(fc.constantFrom(...events), { maxLength: 6 }).chain((repeats) => {
      const all = [...events, ...repeats]
      return fc.shuffledSubarray(all, { minLength: all.length })
    })
    return fc.record({ calls: fc.constant(calls), arrivals })
  })

/** Any events at all, contradictory and ambiguous ones too. */
export const wildHistory = fc.array(
  fc.record({
    id: fc.constant('call_0'),
    name: fc.constantFrom('search', 'search', 'search', 'fetch'),
    runId: fc.constantFrom(undefined, 'run_1', 'run_2'),
    status: fc.oneof(fc.constantFrom('EXECUTING', 'REQUIRES_CONFIRMATION'), terminalStatus),
    argumentsJson: fc.constantFrom(undefined, {}, { n: 1 }, { n: 2 }),
  }),
  { minLength: 2, maxLength: 10, size: 'max' },
)
