import { randomUUID } from 'node:crypto'
import t from 'tap'
import { APPROVAL_EVENT, COMPLETED_EVENT, STARTED_EVENT } from '../../src/platform/wire.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'

const event = (eventType, toolCall, beside = {}) =>
  JSON.stringify({
    eventType,
    context: { conversationKey: randomUUID() },
    payload: { toolCall: { id: 'call_1', name: 'lookup', ...toolCall }, ...beside },
  })
const start = (toolCall) => event(STARTED_EVENT, toolCall)
const approval = (requiresApprovalAt) => event(APPROVAL_EVENT, { requiresApprovalAt })
const end = (toolCall, beside) => event(COMPLETED_EVENT, { status: 'COMPLETED', ...toolCall }, beside)
const lasting = (json) => end({}, { executionTimeMs: '$' }).replace('"$"', json)

const INVALID = {
  'an empty body': ['', /not JSON/],
  'a cut-off body': [start({}).slice(0, -1), /not JSON/],
  'Latin-1': [Buffer.from(start({ name: 'café' }), 'latin1'), /UTF-8/],
  'a second toolCall': [end({}, { previous: { toolCall: { id: 'call_0' } } }), /second toolCall/],
  'a repeated toolCall key': [start({}).replace('"toolCall"', '"toolCall":{},"toolCall"'), /second toolCall/],
  null: ['null', /toolCall is missing/],
  'a toolCall in a string': ['{"toolCall":"{}"}', /toolCall must be an object/],
  'no id': [start({ id: undefined }), /toolCall\.id is missing/],
  'a null id': [start({ id: null }), /toolCall\.id is missing/],
  'an empty id': [start({ id: '' }), /toolCall\.id must be a non-empty string/],
  'a numeric id': [start({ id: 7 }), /toolCall\.id must be/],
  'a numeric name': [start({ name: 7 }), /toolCall\.name must be a string/],
  'a list as serverId': [start({ serverId: ['a'] }), /toolCall\.serverId must be a string/],
  'a string as isClientTool': [start({ isClientTool: 'true' }), /toolCall\.isClientTool must be a boolean/],
  'arguments in a string': [start({ argumentsJson: '{}' }), /toolCall\.argumentsJson must be an object/],
  'arguments in a list': [start({ arguments_json: [] }), /toolCall\.argumentsJson must be an object/],
  'a result in a list': [end({ resultJson: [1] }), /toolCall\.resultJson must be an object/],
  'a result before the end': [start({ resultJson: { a: 1 } }), /toolCall\.resultJson must be empty/],
  'an unknown status': [end({ status: 'TOOL_EXECUTION_STATUS_PAUSED' }), /toolCall\.status must be one of/],
  "toolhook's own PENDING": [event(undefined, { status: 'PENDING' }), /toolCall\.status must be one of/],
  'a numeric status': [start({ status: 2 }), /toolCall\.status must be one of/],
  'an end without a status': [end({ status: undefined }), /toolCall\.status is missing/],
  'neither a name nor a status': [event(undefined, {}), /toolCall\.status is missing/],
  'a start that has ended': [start({ status: 'FAILED' }), /FAILED does not belong to llm\.tool_call_started/],
  'a start that awaits approval': [start({ status: 'REQUIRES_CONFIRMATION' }), /does not belong/],
  'an approval that executes': [event(APPROVAL_EVENT, { status: 'EXECUTING' }), /does not belong/],
  'an end that executes': [end({ status: 'EXECUTING' }), /does not belong/],
  'two spellings that disagree': [start({ serverId: 'a', server_id: 'b' }), /serverId and server_id/],
  'a deadline without a zone': [approval('2026-09-16T12:05:00'), /requiresApprovalAt must be an RFC 3339 time/],
  'a deadline on 30 February': [approval('2026-02-30T12:05:00Z'), /requiresApprovalAt/],
  'a deadline in month 13': [approval('2026-13-01T12:05:00Z'), /requiresApprovalAt/],
  'a numeric deadline': [approval(1_790_000_000), /requiresApprovalAt/],
  'a fractional duration': [lasting('1.5'), /executionTimeMs/],
  'a duration with a unit': [lasting('"240ms"'), /executionTimeMs/],
  'a duration past 64 bits': [lasting('"9223372036854775808"'), /executionTimeMs/],
  'a duration past every double': [lasting('1e999'), /executionTimeMs/],
}

const VALID = {
  'a status without its prefix': [end({ status: 'TIMED_OUT' }), { status: 'TIMED_OUT' }],
  'a status with its prefix': [end({ status: 'TOOL_EXECUTION_STATUS_CANCELLED' }), { status: 'CANCELLED' }],
  'a start without a status': [start({}), { status: 'EXECUTING' }],
  'an approval without a status or a deadline': [
    approval(undefined),
    { status: 'REQUIRES_CONFIRMATION', requiresApprovalAt: null },
  ],
  'a status without a name': [event(undefined, { status: 'FAILED' }), { status: 'FAILED' }],
  'a status under another name': [event('llm.tool_call_failed', { status: 'FAILED' }), { status: 'FAILED' }],
  'nulls, as unset': [
    start({ name: null, serverId: null, isClientTool: null, status: null, argumentsJson: null, resultJson: null }),
    { toolName: null, serverId: null, isClientTool: false, status: 'EXECUTING', argumentsJson: {}, resultJson: null },
  ],
  'an empty result before the end': [start({ resultJson: {} }), { resultJson: null }],
  'snake_case, except inside the data': [
    end({ server_id: 's', is_client_tool: true, result_json: { a_b: 1 }, end_reason: 'x' }, { execution_time_ms: 5 }),
    { serverId: 's', isClientTool: true, resultJson: { a_b: 1 }, endReason: 'x', executionTimeMs: '5' },
  ],
  'a null beside its other spelling': [end({ resultJson: null, result_json: { a: 1 } }), { resultJson: { a: 1 } }],
  'a toolCall under both of its names': [
    end({}, { tool_call: { id: 'call_1', name: 'lookup', status: 'COMPLETED' } }),
    { status: 'COMPLETED' },
  ],
  'the client as server': [start({ serverId: 'client' }), { isClientTool: true }],
  'unknown fields': [end({ later: [1] }, { evenLater: true }), { status: 'COMPLETED' }],
  'a list as endReason': [end({ endReason: [1, 'a'] }), { endReason: [1, 'a'] }],
  'false as endReason': [end({ endReason: false }), { endReason: false }],
  'a deadline with an offset and nanoseconds': [
    approval('2026-09-16T17:35:00.123456789+05:30'),
    { requiresApprovalAt: '2026-09-16T12:05:00.123Z' },
  ],
  'a deadline in lower case': [approval('2028-02-29t12:05:00z'), { requiresApprovalAt: '2028-02-29T12:05:00.000Z' }],
  'a duration as a number': [lasting('240'), { executionTimeMs: '240' }],
  'a duration with an exponent': [lasting('2.4e2'), { executionTimeMs: '240' }],
  'a duration of 0': [lasting('"0"'), { executionTimeMs: null }],
  'a negative duration': [lasting('"-3"'), { executionTimeMs: '-3' }],
  'the longest duration': [lasting('9223372036854775807'), { executionTimeMs: '9223372036854775807' }],
}

testOnBothStores(t, 'validation', async (t, store) => {
  const { api } = await during(t, startInProcess(store.fleeting()))

  for (const [name, [body, cause]] of Object.entries(INVALID))
    await t.test(`refuses ${name}`, async (t) => {
      const answer = await api.deliver(body)
      refused(t, answer, 400, 'invalid_event', cause)
      const { deliveries } = await api.read('/v1/quarantine')
      t.equal(deliveries.find((kept) => kept.body === body.toString())?.reason, answer.body.error.message, 'it is kept')
    })
  t.has(await api.stats(), { total: 0, quarantined: Object.keys(INVALID).length })

  for (const [name, [body, expected]] of Object.entries(VALID))
    t.test(`reads ${name}`, async (t) => {
      const call = await api.call(await api.record(body))
      for (const [field, value] of Object.entries(expected)) t.strictSame(call[field], value, field)
      t.equal(call.events[0].body, body)
    })
})
