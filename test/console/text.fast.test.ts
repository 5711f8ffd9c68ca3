import * as fc from 'fast-check'
import t from 'tap'
import { indented, preview } from '../../src/console/json/layout.ts'
import { parseKeeping } from '../../src/console/json/parse-keeping.ts'
import { mainReasonOf } from '../../src/console/text/explain.ts'
import { ago, duration, percent, span } from '../../src/console/text/format.ts'
import { holds } from '../fixtures/property.ts'

const RUNS = 500
const layOut = (json) => [...indented(json)].map(({ text }) => text).join('')

t.test('JSON is laid out as JSON.stringify would, whatever its spacing', async (t) => {
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary-ascii' }), fc.nat(4), (value, spacing) => {
    return layOut(JSON.stringify(value, null, spacing)) === JSON.stringify(value, null, 2)
  })
  await holds(t, 'for any value', property, RUNS)
})

t.test('a kept member comes back as its source, and its neighbours as values', async (t) => {
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary-ascii' }), fc.nat(4), (value, spacing) => {
    const source = JSON.stringify(value, null, spacing)
    const parsed = parseKeeping(['kept'], `[{"before": "kept", "kept" : ${source}, "after": 1}]`)
    return (
      JSON.stringify(parsed) === JSON.stringify([{ before: 'kept', kept: value === null ? null : source, after: 1 }])
    )
  })
  await holds(t, 'for any value', property, RUNS)
  const awkward = '{"b":1.10,"2":12345678901234567890,"kept":{"__proto__":1e400},"q":"\\\\\\"}"}'
  t.strictSame(parseKeeping(['kept'], `{"kept":${awkward}}`), { kept: awkward })
})

t.test('a preview is one short line', async (t) => {
  t.equal(preview('{"b": 1.10,\n "2": {"c": [1, "x"]}}'), 'b: 1.10, 2: {c: [1, "x"]}')
  t.equal(preview('{}'), '')
  t.match(preview(JSON.stringify({ text: 'x'.repeat(1e6) })), /^text: "x{153}…$/)
})

t.test('the main reason for a bad end', async (t) => {
  const reason = (call, submission) =>
    mainReasonOf({ status: 'FAILED', resultJson: null, endReason: null, submission, ...call })
  const empty = { expectedStatus: 'FAILED', state: 'delivered', error: null, lastError: null }
  t.equal(reason({}, { ...empty, error: '{"message":"out of paper"}' }), 'out of paper')
  for (const error of [null, '""', '{}']) t.match(reason({}, { ...empty, error }), 'It was empty', `error: ${error}`)
  t.equal(
    reason({ status: 'CANCELLED', endReason: '"the run was stopped"' }, { ...empty, state: 'superseded' }),
    'the run was stopped',
    'is not an empty result that the platform never took',
  )
  t.equal(reason({ resultJson: '{"message":"","error":"no such order"}' }, null), 'no such order')
  t.equal(reason({ resultJson: '{"error":"","code":5}' }, null), 'error: "", code: 5')
  t.equal(reason({}, null), 'No reason was given')
})

t.test('figures read as people say them', async (t) => {
  t.same([0.4, 240, 999.6, 1500, 125_000].map(duration), ['0ms', '240ms', '1s', '1.5s', '2m 05s'])
  t.same([-5000, 8900, 12_000_000, 187_200_000].map(span), ['0s', '8s', '3h 20m', '2d 4h'])
  t.same([-5000, 8900, 12_000_000].map(ago), ['just now', '8s ago', '3h ago'])
  t.same([0, 0.0001, 0.1234, 1].map(percent), ['0%', '<0.1%', '12.3%', '100.0%'])
})
