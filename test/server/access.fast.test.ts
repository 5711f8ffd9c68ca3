import t from 'tap'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { during } from '../fixtures/suites.ts'
import { refused } from './refused.ts'

const OLD = 'the-api-token-before-the-rotation'
const READ = 'a-token-that-only-reads'
const METRICS = 'a-token-for-the-scraper'

const GUARDED = [
  'GET /metrics',
  'GET /v1/calls',
  'GET /v1/calls/{key}',
  'GET /v1/approvals',
  'GET /v1/stats',
  'GET /v1/stream',
  'GET /v1/problems',
  'GET /v1/failures',
  'GET /v1/backup',
  'GET /v1/export',
  'GET /v1/me',
  'GET /v1/advice',
  'GET /v1/quarantine',
  'GET /v1/quarantine/{id}/advice',
  'POST /v1/erasures',
  'POST /v1/quarantine/replay',
  'DELETE /v1/quarantine/{id}',
  'POST /v1/calls/{key}/retry',
  'POST /v1/calls/{key}/dismiss',
  'POST /v1/calls/{key}/result',
  'POST /v1/calls/{key}/decision',
  'POST /v1/calls/{key}/reveal',
  'POST /api/v1/llm/submit-client-tool-results',
  'POST /api/v1/llm/submit-client-tool-results-sync',
]
const OPEN = ['GET /healthz', 'GET /readyz', 'GET /webhooks', 'POST /webhooks']

const bearer = (token) => ({ authorization: `Bearer ${token}` })

t.test('access', async (t) => {
  const tokens = { API_TOKEN: `${CREDENTIALS.API_TOKEN},${OLD}`, API_READ_TOKEN: READ, METRICS_TOKEN: METRICS }
  const service = await during(t, startInProcess(tokens))

  function ask(route, headers = {}) {
    const [method, path] = route.split(' ')
    // An unknown filter makes the stream answer at once, when the token has let it in.
    const url = path.replace(/\{\w+\}/, 'unknown').replace(/stream$/, 'stream?unknown=1')
    return service.api.send(method, url, undefined, headers)
  }

  t.test('each token opens its own routes, in either header', async (t) => {
    for (const [token, opens] of [
      [CREDENTIALS.API_TOKEN, /./],
      [OLD, /./],
      [READ, /^GET (?!\/v1\/backup)/],
      [METRICS, /metrics/],
    ])
      for (const route of GUARDED)
        for (const headers of [bearer(token), { 'x-api-key': token }]) {
          const answer = await ask(route, headers)
          if (opens.test(route)) t.notOk([401, 403, 500].includes(answer.status), `${token}: ${route}`)
          else refused(t, answer, 403, 'forbidden')
        }
  })

  t.test('anything else is 401', async (t) => {
    const wrong = ['', OLD.slice(0, -1), `${OLD}x`, tokens.API_TOKEN, CREDENTIALS.WEBHOOK_SECRET].map(bearer)
    for (const route of GUARDED)
      for (const headers of [{}, { authorization: OLD }, ...wrong])
        refused(t, await ask(route, headers), 401, 'unauthorized')
    refused(t, await ask(`GET /v1/calls?token=${OLD}`), 401, 'unauthorized')
    refused(t, await ask('POST /webhooks', bearer(OLD)), 401, 'invalid_signature')
  })

  t.test('probes need no token', async (t) => {
    for (const path of ['/healthz', '/readyz']) t.has(await ask(`GET ${path}`), { status: 200, body: { status: 'ok' } })
  })

  t.test('/openapi.json has the errors that a route gives', async (t) => {
    const { paths } = (await ask('GET /openapi.json')).body
    for (const route of GUARDED) {
      const [method, path] = route.split(' ')
      const { responses } = paths[path][method.toLowerCase()]
      const encoded = method === 'GET' ? {} : { 'content-encoding': 'gzip' }
      for (const headers of [{}, bearer(METRICS), { ...bearer(OLD), ...encoded }]) {
        const { status, body } = await ask(route, headers)
        if (status >= 400) t.match(responses[status]?.description, body.error.code, `${route}: ${body.error.code}`)
      }
      t.match(responses[503]?.description, 'overloaded')
    }
  })

  t.test('/openapi.json has every route, and says which are open', async (t) => {
    const { openapi, paths, security } = (await ask('GET /openapi.json')).body
    t.match(openapi, /^3\.1\./)
    const operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({
        route: `${method.toUpperCase()} ${path}`,
        ...operation,
      })),
    )
    const isGuarded = (operation) => (operation.security ?? security).length > 0
    t.strictSame(
      Object.fromEntries(operations.map((operation) => [operation.route, isGuarded(operation)])),
      Object.fromEntries([...GUARDED, ...OPEN].map((route) => [route, GUARDED.includes(route)])),
    )
  })

  t.test('no token is logged', async (t) => {
    await service.stop()
    t.notMatch(service.output, new RegExp([CREDENTIALS.API_TOKEN, OLD, READ, METRICS].join('|')))
  })
})
