import * as fc from 'fast-check'
import t from 'tap'
import { CHANGE_TYPES } from '../../src/lifecycle/vocabulary.ts'
import { clientCall, resultFor, serverCall } from '../../src/simulator/calls.ts'
import { completed, ended, started } from '../../src/simulator/deliveries.ts'
import { startPeer } from '../fixtures/peer.ts'
import { holds } from '../fixtures/property.ts'
import { foundInStore } from '../fixtures/stored-text.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { bearer, OPERATORS, startRunning } from '../tools/running.ts'

/** No time, key or digest has twelve sevens. */
const MARK = '7'.repeat(12)
const MARKED = new RegExp(`.{0,60}${MARK}`)

const asEscape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
const spellings = (letter) =>
  fc.constantFrom(letter, letter.toUpperCase(), `_${letter}`, `${letter}-`, asEscape(letter))
const key = fc
  .constantFrom('iban', 'cardnumber', 'straße')
  .chain((name) => fc.tuple(...Array.from(name, spellings)))
  .map((letters) => `"${letters.join('')}"`)
const around = fc.string({ unit: fc.constantFrom(...' ,\'"\\/\né🙂}x'), maxLength: 4 })
const value = fc.oneof(
  fc.nat(999).map((n) => `${MARK}${n}`),
  fc.tuple(around, around).map(([before, after]) => JSON.stringify(`${before}${MARK}${after}`)),
)
const space = fc.constantFrom('', ' ', '\r\n\t')
const nestings = (most, ...more) =>
  fc.array(
    fc.constantFrom(
      (json) => `[1, ${json}]`,
      (json) => `{"in":${json},"n":"}"}`,
      ...more,
    ),
    { maxLength: most },
  )
const nested = (json, steps) => steps.reduce((inner, step) => step(inner), json)

/** An object as text, with a marked value somewhere under a named key; and that value as a message would quote it. */
const planted = fc
  .record({ key, value, space, below: nestings(3), above: nestings(30), isInString: fc.boolean() })
  .map(({ key, value, space, below, above, isInString }) => {
    const holder = `{${key}${space}:${space}${nested(value, below)}}`
    const json = `{"shown":"plain","data":${nested(isInString ? JSON.stringify(holder) : holder, above)}}`
    return { json, quoted: String(JSON.parse(value)) }
  })

/** How a peer may word a failure about it. */
const wording = fc.constantFrom(
  ({ json }) => json,
  ({ json }) => `invalid input ${json}`,
  ({ json }) => JSON.stringify({ message: `invalid input ${json}` }),
  ({ quoted }) => `${quoted} is declined`,
  ({ quoted }) => `${'.'.repeat(988)}${quoted}`,
  ({ quoted }) => JSON.stringify({ [quoted]: [`no ${quoted}`] }),
  ({ quoted }) => `GET /accounts/${encodeURIComponent(quoted)} failed`,
)

const filled = (delivery, { json }) => JSON.stringify(delivery).replaceAll('"HERE"', () => json)

testOnBothStores(t, 'marked values under redacted keys', async (t, store) => {
  const [inbox, collector] = [await during(t, startPeer()), await during(t, startPeer())]
  // The SDK reads its own variables from the environment.
  const tracing = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' }
  Object.assign(process.env, tracing)
  const notifying = { NOTIFY_URL: inbox.url, NOTIFY_ON: CHANGE_TYPES.join() }
  const settings = { ...store.fresh(), ...tracing, ...notifying, REDACT: 'iban,cardNumber,straße', LOG_LEVEL: 'trace' }
  const tools = { pay: { approval: true, show: ['shown', 'data'] } }
  const { here, there, replicas, platform, handler } = await startRunning(t, settings, tools)
  const stream = await there.stream()
  const assertUnmarked = (where, text) => {
    if (MARKED.test(text)) throw new Error(`${where} shows ${MARKED.exec(text)}`)
  }

  async function heldAndRefused(data, said) {
    const call = clientCall({ name: 'pay', argumentsJson: JSON.parse(data.json) })
    const taken = platform.awaitResult(call)
    const key = await here.record(filled(started({ ...call, argumentsJson: 'HERE' }), data))
    await until('it is announced', () =>
      inbox.requests.some(({ body }) => body.call.key === key && body.call.arguments),
    )
    assertUnmarked('the approvals', (await there.get('/v1/approvals')).text)
    handler.respond = () => ({ status: 422, body: said })
    assertUnmarked('the decision', (await there.post(`/v1/calls/${key}/decision`, { approve: true })).text)
    await taken
    if (!handler.requests.at(-1).text.includes(data.json)) throw new Error('the handler did not get the real arguments')
    await here.record(ended({ ...call, argumentsJson: undefined }, { status: 'FAILED', endReason: said }))
    return key
  }

  async function answeredAndRetried(data, said) {
    const call = clientCall()
    const { conversationKey } = call
    const taken = platform.awaitResult(call)
    const key = await here.record(started(call))
    platform.misbehave({ status: 409, body: said }, { conversationKey, on: 'submit', times: 1 })
    await here.submit(filled({ conversationKey, results: [{ ...resultFor(call, 'HERE'), error: { said } }] }, data))
    assertUnmarked('the retry', (await there.post(`/v1/calls/${key}/retry`)).text)
    if (JSON.stringify((await taken).resultJson) !== JSON.stringify(JSON.parse(data.json)))
      throw new Error('the platform did not get the real result')
    await here.record(filled(completed(call, 'HERE'), data))
    return key
  }

  async function conflictingInBatch(data, said) {
    const call = serverCall({ argumentsJson: 'HERE', conversationKey: undefined })
    const events = [
      started(call),
      started(call),
      completed(call, 'HERE'),
      ended(call, { status: 'FAILED', endReason: { said } }),
    ]
    const { body } = await here.deliver(filled({ events }, data))
    return body.outcomes[0].callKey
  }

  const property = fc.asyncProperty(planted, wording, async (data, word) => {
    const stories = [heldAndRefused, answeredAndRetried, conflictingInBatch]
    for (const key of await Promise.all(stories.map((story) => story(data, word(data))))) {
      const { text } = await there.get(`/v1/calls/${key}`)
      assertUnmarked('the call', text)
      if (!text.includes('plain')) throw new Error('more was masked than was named')
    }
  })
  await holds(t, 'reach handlers and the platform, and show on no call', property, 25)

  t.match(await here.deliver(`{"toolCall": {"iban": ${MARK}x}}`), { status: 400 })
  const { paths } = await there.read('/openapi.json')
  const reads = Object.keys(paths).filter((path) => paths[path].get && !/\{|\*|stream/.test(path))
  t.ok(reads.includes('/v1/export') && reads.includes('/v1/quarantine'), `every route that reads: ${reads}`)
  for (const path of [...reads, '/metrics'])
    t.notMatch((await there.get(path, bearer(OPERATORS.dana))).text, MARKED, path)
  t.strictSame(await there.calls({ q: MARK }), [])
  await here.request('DELETE', `/v1/quarantine/${(await here.read('/v1/quarantine')).deliveries[0].id}`)
  await until('the stream has every end', () => stream.types.filter((type) => type === 'call.ended').length === 75)

  await Promise.all(replicas.map((replica) => replica.stop()))
  for (const [where, texts] of Object.entries({
    stream: stream.events.map((event) => JSON.stringify(event)),
    notifications: inbox.requests.map(({ text }) => text),
    spans: collector.requests.map(({ text }) => text),
    logs: replicas.map(({ output }) => output),
  })) {
    t.ok(texts.length > 0)
    t.notMatch(texts.join('\n'), MARKED, where)
  }
  t.strictSame(await foundInStore(settings, MARKED), [], 'none is left in the store')
})
