import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { SUBMIT_PATH, SUBMIT_SYNC_PATH } from '../../src/platform/wire.ts'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { standardHeaders, standardKey } from '../../src/support/signing/standard-webhooks.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during } from '../fixtures/suites.ts'

const KEY = standardKey(CREDENTIALS.WEBHOOK_SECRET)
const authorization = `Bearer ${CREDENTIALS.API_TOKEN}`

t.test('inject() works on every route', async (t) => {
  const platform = await during(t, Platform.start())
  const TOOLS_FILE = join(scratchDir(), 'tools.json')
  writeFileSync(TOOLS_FILE, JSON.stringify({ refund: { url: platform.url, approval: true } }))
  const { server } = await during(t, startInProcess({ ...platform.settings, TOOLS_FILE, MAX_BODY_BYTES: '1MiB' }))
  const tried = new Set()

  function ask(route, { id, headers, ...options } = {}) {
    tried.add(route)
    const [method, path] = route.split(' ')
    return server.inject({
      method,
      url: path.replace(/\{\w+\}/, id),
      headers: { authorization, ...headers },
      ...options,
    })
  }

  function deliver(delivery) {
    const body = JSON.stringify(delivery)
    return ask('POST /webhooks', { body, headers: standardHeaders([KEY], randomUUID(), body) })
  }

  for (const length of [10, 500_000])
    await t.test(`with ${length} characters in a body`, async (t) => {
      const content = { text: 'x'.repeat(length) }
      const { callKey } = (await deliver(completed(serverCall(), content))).json()
      t.strictSame((await ask('GET /v1/calls/{key}', { id: callKey })).json().resultJson, content)

      for (const path of [SUBMIT_PATH, SUBMIT_SYNC_PATH]) {
        const call = clientCall()
        const taken = platform.awaitResult(call)
        await deliver(started(call))
        t.equal((await ask(`POST ${path}`, { body: submissionFor(call, content) })).statusCode, 200, path)
        t.strictSame((await taken).resultJson, content)
      }
    })

  await t.test('with a body over the limit', async (t) => {
    t.equal((await deliver(completed(serverCall(), { text: 'x'.repeat(2 ** 20) }))).statusCode, 413)
  })

  await t.test('that changes something, without a body', async (t) => {
    const call = clientCall()
    const { callKey } = (await deliver(started(call))).json()
    platform.misbehave('reject', { times: 1 })
    await ask(`POST ${SUBMIT_PATH}`, { body: submissionFor(call, {}) })
    t.equal((await ask('POST /v1/calls/{key}/retry', { id: callKey })).statusCode, 202)

    t.equal((await deliver({ toolCall: 'unreadable' })).statusCode, 400)
    t.equal((await ask('POST /v1/quarantine/replay')).statusCode, 200)
    const [{ id }] = (await ask('GET /v1/quarantine')).json().deliveries
    t.equal((await ask('GET /v1/quarantine/{id}/advice', { id })).statusCode, 200)
    t.equal((await ask('DELETE /v1/quarantine/{id}', { id })).statusCode, 204)
  })

  await t.test('that acts on one call', async (t) => {
    const keyOf = async (delivery) => (await deliver(delivery)).json().callKey
    const call = clientCall()
    void platform.awaitResult(call)
    const answered = await keyOf(started(call))
    const overdue = await keyOf(approvalRequired(serverCall(), new Date(0)))
    const held = await keyOf(started(clientCall({ name: 'refund' })))
    for (const [action, id, body] of [
      ['result', answered, { shipped: true }],
      ['dismiss', overdue],
      ['reveal', held],
      ['decision', held, { approve: false }],
    ])
      t.equal((await ask(`POST /v1/calls/{key}/${action}`, { id, body })).statusCode, 200, action)
  })

  await t.test('that erases', async (t) => {
    await deliver(completed(serverCall({ userId: 'leaver' })))
    t.has((await ask('POST /v1/erasures', { body: { userId: 'leaver' } })).json(), { calls: 1 })
  })

  await t.test('that streams', async (t) => {
    const stream = (await ask('GET /v1/stream', { payloadAsStream: true })).stream()
    const { callKey } = (await deliver(started(serverCall()))).json()
    t.ok(await stream.some((chunk) => chunk.includes(callKey)))
  })

  await t.test('that only reads, which is all that is left', async (t) => {
    const described = Object.entries(server.swagger().paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
    )
    for (const route of new Set([...described, 'GET /docs', 'GET /openapi.json']).difference(tried))
      t.match([route, (await ask(route)).statusCode], [/^GET /, 200], route)
  })
})
