import * as fc from 'fast-check'
import t from 'tap'
import { indented, preview } from '../../src/console/json/layout.ts'
import { parseKeeping } from '../../src/console/json/parse-keeping.ts'
import { readable } from '../../src/console/json/readable.ts'
import { axisOf } from '../../src/console/pages/conversation/axis.ts'
import { mainReasonOf } from '../../src/console/text/explain.ts'
import { ago, duration, percent, span } from '../../src/console/text/format.ts'
import { gistOf, gistOfText } from '../../src/console/text/gist.ts'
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

t.test('the gist of an error is its words, wherever they are', async (t) => {
  const long = JSON.stringify(Array.from({ length: 100 }, (_, id) => ({ id })))
  for (const [json, gist] of [
    ['{"message":"Request processed","error":"card declined"}', 'card declined'],
    [`{"data":${long},"errors":[{"message":"no stock"},{"message":"no price"}]}`, 'no stock; no price'],
    ['{"message":"ok","data":{"errorMessage":"card declined"}}', 'card declined'],
    ['{"statusCode":400,"error":"Bad Request","message":"amount is negative"}', 'Bad Request: amount is negative'],
    ['{"error":"invalid_grant","error_description":"the token expired"}', 'invalid_grant: the token expired'],
    ['{"error":true,"message":"card declined"}', 'card declined'],
    ['{"error":null,"errors":[],"message":"card declined"}', 'card declined'],
    ['{"detail":[{"loc":["amount"],"msg":"field required"}]}', 'field required'],
    ['{"isError":true,"content":[{"type":"text","text":"card declined"}]}', 'card declined'],
    [String.raw`{"result":"{\"error\":\"Gr\\u00f6\\u00dfe fehlt\"}"}`, 'Größe fehlt'],
    [String.raw`{"errors":{"gr\u00f6\u00dfe":["\u6771\u4eac \ud83d\ude00"]}}`, 'größe: ["東京 😀"]'],
    ['{"error":{"code":12345678901234567890}}', 'code: 12345678901234567890'],
  ])
    t.equal(gistOf(json), gist)
  t.equal(gistOfText(String.raw`{"error":"Gr\u00f6`), '{"error":"Grö', 'the start of some JSON')
  await holds(
    t,
    'and any JSON has one',
    fc.property(fc.json(), (json) => gistOf(json).length <= 501),
    RUNS,
  )
})

t.test('readable JSON means the same', async (t) => {
  const escaped = (json) => json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  const property = fc.property(fc.string({ unit: 'binary' }), (text) => {
    const shown = readable(escaped(JSON.stringify(`\\u0041${text}`)))
    return JSON.parse(shown) === `\\u0041${text}` && !/\p{Bidi_Control}/u.test(shown)
  })
  await holds(t, 'for any text', property, RUNS)
})

t.test('an axis holds every time, in order', async (t) => {
  const times = fc.array(fc.oneof(fc.nat(5000), fc.nat(1e8)), { minLength: 2 })
  const property = fc.property(times, (times) => {
    const places = times.toSorted((a, b) => a - b).map(axisOf(times).placeOf)
    return places.every((place, n) => place >= (places[n - 1] ?? 0) - 1e-6 && place <= 1 + 1e-6)
  })
  await holds(t, 'for any run', property, RUNS)
})

t.test('figures read as people say them', async (t) => {
  t.same([0.4, 240, 999.6, 1500, 125_000].map(duration), ['0ms', '240ms', '1s', '1.5s', '2m 05s'])
  t.same([-5000, 8900, 12_000_000, 187_200_000].map(span), ['0s', '8s', '3h 20m', '2d 4h'])
  t.same([-5000, 8900, 12_000_000].map(ago), ['just now', '8s ago', '3h ago'])
  t.same([0, 0.0001, 0.1234, 1].map(percent), ['0%', '<0.1%', '12.3%', '100.0%'])
})
