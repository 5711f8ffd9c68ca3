import { Type as Old } from '@sinclair/typebox'
import t from 'tap'
import { Type } from 'typebox'
import { z } from 'zod'
import * as mini from 'zod/mini'
import { clientTools, createHandler, DEFERRED, ToolError } from '../../src/handler/index.ts'
import { MINUTE } from '../../src/support/units.ts'
import { bodyOf, CALLBACK, OTHER_SECRET, parsed, post, SECRET, signatureOf, toolOf } from './fixtures.ts'

function handlerOf(run, options = {}) {
  const [runs, errors] = [[], []]
  const tool = toolOf('refund', (args, context) => {
    runs.push({ args, ...context })
    return run(args, context)
  })
  const handler = createHandler({ secret: SECRET, tools: [tool], onError: (error) => errors.push(error), ...options })
  return { handler, runs, errors }
}

const BODY = bodyOf('refund', { order: 'Å-17' })
const done = () => ({ done: true })

t.test('only a fresh, signed call to a known tool runs', async (t) => {
  const { handler, runs } = handlerOf(done)
  const signed = signatureOf(BODY)
  const after = (ms) => signatureOf(BODY, { at: new Date(Date.now() + ms) })
  for (const [headers, error] of [
    [{}, /not signed/],
    [signatureOf(BODY, { secret: OTHER_SECRET }), /OUTBOUND_SECRET/],
    [signatureOf(bodyOf('refund')), /No signature matches/],
    [{ ...signed, 'webhook-id': 'msg_2' }, /No signature matches/],
    [{ ...signed, 'webhook-signature': 'v1,' }, /No signature matches/],
    [{ ...signed, 'webhook-timestamp': 'now' }, /clock/],
    [after(-5.1 * MINUTE), /clock/],
    [after(5.1 * MINUTE), /clock/],
  ])
    t.match(await post(handler, BODY, headers), { status: 401, body: { error } })
  for (const body of ['', 'null', '{', '{"type": "call.approval_required", "call": {"toolName": "refund"}}'])
    t.match(await post(handler, body), { status: 400 }, 'such as a notification')
  for (const name of ['Refund', 'constructor'])
    t.match(await post(handler, bodyOf(name)), { status: 404, body: { error: /It has: refund/ } })
  t.match(await post(handler, undefined, {}, { method: 'GET' }), { status: 405 })
  await post(handler, BODY, signed, { signal: AbortSignal.abort() })
  t.strictSame(runs, [], 'nor does one for which toolhook has hung up')

  t.match(await post(handler, BODY, after(-4.9 * MINUTE)), { status: 200, failed: false, body: { done: true } })
  t.match(runs, [{ args: { order: 'Å-17' }, call: { key: 'key_1' }, idempotencyKey: 'msg_1', callback: CALLBACK }])
})

t.test('the secret is read as OUTBOUND_SECRET is', async (t) => {
  for (const secret of [`${SECRET}\r\n`, `"${OTHER_SECRET}, ${SECRET}"`, [OTHER_SECRET, SECRET]])
    t.match(await post(handlerOf(done, { secret }).handler, BODY), { status: 200 })
  for (const secret of [undefined, null, '', ' ', []]) t.throws(() => handlerOf(done, { secret }), /secret is not set/)
  for (const secret of ['whsec_', '$OUTBOUND_SECRET', 'open sesame'])
    t.throws(() => handlerOf(done, { secret }), /secret must be whsec_/)
})

t.test('a body is read no further than it must be', async (t) => {
  const { handler, runs } = handlerOf(done, { maxBodyBytes: Buffer.byteLength(BODY) })
  async function pulledUntil(status, headers) {
    let pulled = 0
    const pull = (stream) => (++pulled > 1000 ? stream.close() : stream.enqueue(Buffer.alloc(100)))
    t.match(await post(handler, new ReadableStream({ pull }, { highWaterMark: 0 }), headers), { status })
    return pulled
  }
  t.equal(await pulledUntil(401, {}), 0)
  t.equal(await pulledUntil(413, { ...signatureOf(BODY), 'content-length': '100000' }), 0)
  t.equal(await pulledUntil(413, signatureOf(BODY)), 2)
  t.match(await post(handler, `${BODY} `), { status: 413, body: { error: /maxBodyBytes/ } })
  const broken = new ReadableStream({ pull: (stream) => stream.error(new Error('reset')) })
  t.match(await post(handler, broken, signatureOf(BODY)), { status: 400 })
  t.strictSame(runs, [])

  const byteByByte = ReadableStream.from(Array.from(Buffer.from(BODY), (byte) => Uint8Array.of(byte)))
  t.match(await post(handler, byteByByte, signatureOf(BODY)), { status: 200 })
  t.throws(() => handlerOf(done, { maxBodyBytes: '1mb' }), /must be a number/)
})

t.test('how a tool ends', async (t) => {
  const refusal = new ToolError('Past 30 days')
  const told = { status: 200, failed: true, text: '{"error":"Past 30 days"}' }
  for (const [run, reply] of [
    [() => undefined, { status: 200, failed: false, text: 'null' }],
    [() => 'text', { status: 200, text: '"text"' }],
    [async () => ({ id: 2n ** 64n }), { status: 200, text: '{"id":18446744073709551616}' }],
    [() => DEFERRED, { status: 202, text: '' }],
    [() => Promise.reject(refusal), told],
    [() => refusal, told],
  ]) {
    const { handler, errors } = handlerOf(run)
    t.hasStrict(await post(handler, BODY), reply)
    t.strictSame(errors, [])
  }

  const secret = new Error('password=hunter2')
  for (const [run, error] of [
    [() => Promise.reject(secret), secret],
    [() => Promise.reject(undefined), undefined],
    [() => secret, secret],
    [() => ({ toJSON: () => JSON.parse('hunter2') }), SyntaxError],
  ]) {
    const { handler, errors } = handlerOf(run)
    const { status, text } = await post(handler, BODY)
    t.strictSame([status, text.includes('hunter2'), errors.length], [500, false, 1])
    t.match(errors[0], error)
  }

  const logged = t.capture(console, 'error')
  for (const onError of [undefined, (error) => Promise.reject(error)])
    t.match(await post(handlerOf(() => secret, { onError }).handler, BODY), { status: 500 })
  t.strictSame(
    logged().map(({ args }) => args.at(-1)),
    [secret, secret],
    'the log hears of it, by default or if onError fails',
  )
})

const typeBoxRefund = (T) =>
  T.Object(
    {
      order: T.String(),
      reason: T.Optional(T.Union([T.Literal('late'), T.Literal('broken')])),
      day: T.Optional(T.String({ format: 'date' })),
      lines: T.Optional(T.Union([T.Array(T.Object({ quantity: T.Integer({ minimum: 1 }) })), T.Null()])),
    },
    { additionalProperties: false },
  )

for (const [library, parameters] of Object.entries({
  'TypeBox 0.34': typeBoxRefund(Old),
  'TypeBox 1': typeBoxRefund(Type),
  'JSON Schema': JSON.parse(JSON.stringify(typeBoxRefund(Type))),
}))
  t.test(`${library} checks the arguments, and is declared as plain JSON`, async (t) => {
    const valid = { order: 'A-17', reason: 'late', day: '2028-02-29', lines: [{ quantity: 1 }] }
    t.strictSame(await parsed(parameters, valid), valid)
    for (const [args, told] of [
      [{ order: undefined }, 'arguments: must have required properties order'],
      [{ order: 17, extra: 1 }, 'extra: is not allowed; order: must be string'],
      [{ reason: 'bored' }, 'reason: must be equal to one of the allowed values'],
      [{ day: '2027-02-29' }, 'day: must match format "date"'],
      [{ lines: 1 }, 'lines: must be array or must be null'],
      [{ lines: [{ quantity: 1 }, { quantity: 0 }] }, 'lines[1].quantity: must be >= 1'],
    ])
      t.equal(await parsed(parameters, { ...valid, ...args }), told)
    const parametersJsonSchema = JSON.parse(JSON.stringify(parameters))
    t.strictSame(clientTools([toolOf('refund', done, parameters)]), [
      { name: 'refund', serverId: 'client', description: 'refund', parametersJsonSchema },
    ])
  })

t.test("TypeBox's tuples, intersections and recursive types are taken", async (t) => {
  const tree = Old.Recursive((self) => Old.Object({ under: Old.Array(self) }))
  const parameters = Old.Intersect([
    Old.Object({ tree }),
    Old.Object({ pair: Old.Tuple([Old.String(), Old.Number()]) }),
  ])
  t.equal(
    await parsed(parameters, { tree: { under: [{ under: [1] }] }, pair: ['a', 'b'] }),
    'tree.under[0].under[0]: must be object; pair[1]: must be number',
  )
})

t.test("Zod's input is declared, and its output is run", async (t) => {
  const parameters = z.object({
    euros: z.string().regex(/^\d+$/, 'digits only').transform(Number).default(5),
    tags: z.array(z.string().refine(async (tag) => tag !== 'taken', 'is taken')).optional(),
  })
  t.strictSame(await parsed(parameters, { euros: '12', unknown: 1 }), { euros: 12 })
  for (const absent of ['null', '{}']) t.strictSame(await parsed(parameters, absent), { euros: 5 })
  t.equal(await parsed(parameters, { euros: 'ten', tags: ['free', 'taken'] }), 'euros: digits only; tags[1]: is taken')
  t.equal((await parsed(parameters, { tags: Array(1000).fill('taken') })).split('; ').length, 8)
  t.match(clientTools([toolOf('pay', done, parameters)])[0].parametersJsonSchema.properties.euros, { type: 'string' })
})

t.test('an integer that would be rounded does not reach the tool', async (t) => {
  const given = (number) => parsed({ type: 'object' }, `{"note": "9007199254740993", "ids": [1, {"id": ${number}}]}`)
  const rounded = ['9007199254740993', '-9007199254740993', '9007199254740993.0', '9.007199254740993e15', '1e999']
  for (const number of [...rounded, String(2n ** 60n), String(2 ** 60), '9'.repeat(400)])
    t.equal(await given(number), 'ids[1].id: is too large to be read exactly as a number', number.slice(0, 30))
  for (const number of [
    '9007199254740991',
    '-9007199254740992',
    '10000000000000000',
    '6.02E23',
    '0.1234567890123456789',
  ])
    t.equal((await given(number)).ids[1].id, Number(number), number)
})

t.test('a definition that could not be declared or checked is refused at once', async (t) => {
  for (const [parameters, cause] of [
    [z.object({ trip: z.object({ day: z.date() }) }), /Date cannot be represented in JSON Schema, at .*trip.*day/],
    [Old.Object({ day: Old.Date() }), /not valid JSON Schema at properties.day.type/],
    [Type.Object({ id: Type.BigInt() }), /at properties.id.type/],
    [{ type: 'object', properties: { order: { type: 'str' } } }, /at properties.order.type/],
    [{ type: 'object', properties: { order: { type: 'string', required: true } } }, /at properties.order.required/],
    [{ type: 'object', properties: { order: z.string() } }, /properties.order/],
    [mini.object({}), /no ~standard.jsonSchema/],
    [z.string(), /schema of an object/],
    [{ order: Type.String() }, /schema of an object/],
    [{ order: z.string() }, /schema of an object/],
    [null, /schema of an object/],
  ])
    t.throws(
      () => toolOf('book', done, parameters),
      new RegExp(`^The tool "book" cannot be defined: .*${cause.source}`),
    )
  t.throws(() => toolOf('', done), /needs a name/)
  t.throws(() => toolOf('book'), /needs a run function/)
  for (const use of [clientTools, (tools) => createHandler({ secret: SECRET, tools })]) {
    t.throws(() => use([toolOf('book', done), toolOf('book', done)]), /Two tools are named "book"/)
    t.throws(() => use([{ name: 'book', run: done }]), /must be made with defineTool/)
  }
})
