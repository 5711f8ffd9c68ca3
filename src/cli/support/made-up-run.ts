import { firstIdFor } from '../../calls/call-ids.ts'
import { parseSettings } from '../../config/parse-settings.ts'
import { decided } from '../../lifecycle/approval.ts'
import { type Call, newCall, withEvent } from '../../lifecycle/call.ts'
import type { Execution } from '../../lifecycle/execution.ts'
import { begun, planned, type RunPolicy } from '../../lifecycle/run.ts'
import { clientCall, type SimulatedCall } from '../../simulator/calls.ts'
import { started } from '../../simulator/deliveries.ts'
import { nextPosition } from '../../store/ids.ts'
import { EMPTY_OBJECT, isJson } from '../../support/json/values.ts'
import { readDelivery } from '../../webhooks/reading/read-delivery.ts'
import { rulesFrom } from '../../webhooks/reading/rules.ts'
import { Failure } from './failure.ts'

type Names = Pick<SimulatedCall, 'name' | 'userId' | 'conversationKey'>

/** The arguments go in as text, so that every digit stays. */
function startOf(names: Names, argumentsJson: string): Buffer {
  if (!argumentsJson.startsWith('{') || !isJson(argumentsJson))
    throw new Failure('usage', `The arguments must be a JSON object, in quotes for the shell: '{"order": "A-17"}'`)
  const delivery = JSON.stringify(started(clientCall({ ...names, argumentsJson: {} })))
  return Buffer.from(delivery.replace('"argumentsJson":{}', () => `"argumentsJson":${argumentsJson}`))
}

/** A new call to a client tool, as it stands when its handler is asked. If it needs approval, it has it. */
export function madeUpRun(names: Names, argumentsText: string | undefined, policy: RunPolicy): Call {
  const now = Date.now()
  const bytes = startOf(names, argumentsText?.trim() || EMPTY_OBJECT)
  const reading = readDelivery(rulesFrom(parseSettings({})), { bytes, headers: {}, receivedAt: now, batch: null })
  if (reading.kind !== 'event')
    throw new Failure(
      'usage',
      `toolhook would not take this call: ${'reason' in reading ? reading.reason : reading.kind}`,
    )
  const { subject, event } = reading
  const call = withEvent(newCall(nextPosition(now) + firstIdFor(subject), subject, false, now), subject, event, now)
  const queued = planned(call, policy, 'event', now)
  const cleared = decided(queued, { approved: true, by: 'toolhook try', at: now, reason: null }) ?? queued
  return begun(cleared, cleared.execution as Execution, now)
}
