import { subscribe } from 'node:diagnostics_channel'
import t from 'tap'
import { permissionFor } from '../../src/server/access.ts'
import { PERMISSIONS } from '../../src/server/permissions.ts'
import { serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired } from '../../src/simulator/deliveries.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { bearer, DEFERRED, OPERATORS, startRunning } from '../tools/running.ts'

const [READ, METRICS] = ['a-token-that-only-reads', 'a-token-for-the-scraper']
/** Any other route that the server has, in its reference or not, must be behind a token. */
const OPEN = /^\/(webhooks|healthz|readyz|openapi\.json|docs(\/.*)?|assets\/.*|\*|)$/

const routes = []
subscribe('fastify.initialization', ({ fastify }) =>
  fastify.addHook('onRoute', ({ method, url, config }) => {
    for (const each of OPEN.test(url) ? [] : [method].flat())
      routes.push({ method: each, url, needs: permissionFor(each, config?.permission) })
  }),
)

t.test('roles', async (t) => {
  const settings = { API_READ_TOKEN: READ, METRICS_TOKEN: METRICS }
  const { here, platform, start, logs } = await startRunning(t, settings, { refund: { approval: true }, '*': {} })
  const deferred = await start([DEFERRED])
  const tokens = {
    admin: CREDENTIALS.API_TOKEN,
    operator: OPERATORS.dana,
    reader: READ,
    metrics: METRICS,
    platform: platform.apiKey,
    callback: (await deferred.asked()).body.callback.token,
  }

  await t.test('every route lets in exactly the roles of its permission', async (t) => {
    t.strictSame(new Set(Object.values(PERMISSIONS).flatMap(({ roles }) => roles)), new Set(Object.keys(tokens)))
    for (const { method, url, needs } of routes) {
      // An unknown filter makes the stream answer at once, when the token has let it in.
      const path = `${url.replace(':key', deferred.key).replace(/:\w+|\*/, 'unknown')}?unknown=1`
      const fate = async (headers) => {
        const { status } = await here.send(method, path, undefined, headers)
        return [401, 403, 500].includes(status) ? status : 'in'
      }
      const [found, expected] = [{ nobody: await fate({}) }, { nobody: 401 }]
      for (const [role, token] of Object.entries(tokens)) {
        found[role] = await fate(role === 'platform' ? { 'x-api-key': token } : bearer(token))
        expected[role] = PERMISSIONS[needs].roles.includes(role) ? 'in' : role === 'callback' ? 401 : 403
      }
      t.strictSame(found, expected, `${method} ${url}`)
    }
  })

  await t.test('the table gives each role what is documented', async (t) => {
    const opened = (role, isWrite) =>
      routes
        .filter(({ method, needs }) => PERMISSIONS[needs].roles.includes(role) && isWrite !== /GET|HEAD/.test(method))
        .map(({ url }) => url)
    const ofCall = (...actions) => actions.map((action) => `/v1/calls/:key/${action}`)
    t.strictSame(opened('operator', true).sort(), [
      ...ofCall('decision', 'dismiss', 'retry', 'reveal'),
      '/v1/quarantine/replay',
    ])
    t.strictSame([opened('reader', true), opened('metrics', true), opened('callback', false)], [[], [], []])
    t.strictSame(opened('callback', true), ofCall('result'))
    t.strictSame(opened('operator', false), opened('reader', false))
    t.strictSame(
      [opened('admin', false), opened('reader', false)].map((urls) => urls.includes('/v1/backup')),
      [true, false],
    )
    t.strictSame(new Set(opened('metrics', false)), new Set(['/metrics']))
    t.ok([...opened('platform', true), ...opened('platform', false)].every((url) => url.startsWith('/api/v1/')))
  })

  await t.test('/v1/me names the holder', async (t) => {
    const asked = [tokens.admin, OPERATORS.eli, READ].map((token) => here.get('/v1/me', bearer(token)))
    t.strictSame(
      (await Promise.all(asked)).map(({ body }) => body),
      [
        { name: 'api', role: 'admin' },
        { name: 'eli', role: 'operator' },
        { name: 'reader', role: 'reader' },
      ],
    )
  })

  await t.test('each write but a result logs one line, and one that is refused logs none', async (t) => {
    const [approved, denied] = [await start([], { name: 'refund' }), await start([], { name: 'refund' })]
    const rejected = await start([], { name: 'refund' })
    const overdue = await here.record(approvalRequired(serverCall(), inSeconds(-1)))
    await here.deliver('unreadable')
    const [{ id }] = (await here.read('/v1/quarantine')).deliveries
    const before = logs().length
    const asEli = (path) => here.post(path, undefined, bearer(OPERATORS.eli))

    rejected.misbehave('submit', 'reject')
    await here.submit(submissionFor(rejected.call, { by: 'hand' }))
    await asEli(`/v1/quarantine/replay`)
    for (const _ of ['taken', 'refused']) {
      await asEli(`/v1/calls/${approved.key}/reveal`)
      await approved.decide({ approve: true })
      await denied.decide({ approve: false, reason: 'a private reason' }, 'eli')
      await asEli(`/v1/calls/${rejected.key}/retry`)
      await here.post(`/v1/calls/${overdue}/dismiss`)
      await here.request('DELETE', `/v1/quarantine/${id}`)
    }
    const lines = logs()
      .slice(before)
      .filter(({ action }) => action)
    t.strictSame(
      lines.map(({ level, action, by, key, count }) => [level, action, by, key ?? count]),
      [
        [30, 'replay', 'eli', 0],
        [30, 'reveal', 'eli', approved.key],
        [30, 'approve', 'dana', approved.key],
        [30, 'deny', 'eli', denied.key],
        [30, 'retry', 'eli', rejected.key],
        [30, 'dismiss', 'api', overdue],
        [30, 'discard', 'api', 1],
      ],
    )
    t.notMatch(JSON.stringify(logs()), new RegExp(['private', ...Object.values(tokens), OPERATORS.eli].join('|')))
  })
})
