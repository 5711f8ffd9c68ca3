import t from 'tap'
import { startInProcess } from '../fixtures/in-process.ts'
import { during } from '../fixtures/suites.ts'

t.test('each 500 logs its cause and its route, under the id that its answer has', async (t) => {
  const service = await during(t, startInProcess())
  service.app.calls.find = () => Promise.reject(new TypeError('a private cause'))
  for (let n = 0; n < 2; n++) {
    const { status, headers, body } = await service.api.get('/v1/calls/0myh76fxi00c35P2OL8j0HJRkkparWD_A')
    const requestId = headers['x-request-id']
    t.match({ status, ...body.error }, { status: 500, code: 'internal_error', message: requestId })
    t.notMatch(body.error.message, 'private')
    t.match(
      service.logs.filter((line) => line.requestId === requestId),
      { length: 1, 0: { msg: 'a request failed', route: 'GET /v1/calls/:key', err: { stack: /a private cause/ } } },
    )
  }
})
