import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { JOB } from '../../src/jobs/job.ts'
import { LIST_PENDING_PATH, SEND_MESSAGE_PATH } from '../../src/platform/wire.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { jobIdOf, watchIdOf } from '../../src/tools/watching/watch.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { controlClock } from '../fixtures/clock.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startPeer } from '../fixtures/peer.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'

/** A service with tools, between a client and the simulated platform. `refund` is held, and `take_photo` the client's. */
export async function stage(t, more = {}) {
  const clock = controlClock(t)
  const platform = await during(t, Platform.start())
  const handler = await during(
    t,
    startPeer(() => ({ status: 200, body: { done: true } })),
  )
  const { url } = handler
  const TOOLS_FILE = join(scratchDir(), 'tools.json')
  const refund = { url, approval: true, show: ['amount', 'note', 'card', 'absent'] }
  writeFileSync(TOOLS_FILE, JSON.stringify({ '*': { url }, refund, take_photo: null }))
  const settings = { ...CREDENTIALS, ...platform.settings, TOOLS_FILE, ...more }
  const service = await during(t, startInProcess(settings))

  const asClient = (path, { conversationKey, userId }, { api } = service) =>
    api.send('POST', path, { conversationKey }, { 'x-api-key': platform.apiKey, 'x-on-behalf-of': userId })
  const jobOf = ({ conversationKey }) => service.app.database.get(JOB, jobIdOf(watchIdOf(conversationKey)))
  /** Waits until the conversation's watch is between two turns, or over, and no tool or result is under way. */
  const settled = (call) =>
    until('the watch rests', async () => {
      const job = await jobOf(call)
      const calls = await service.api.calls({ conversationKey: call.conversationKey })
      const isBusy = calls.some(({ execution, submission }) =>
        /queued|running/.test(execution?.state + submission?.state),
      )
      const isAtRest = !job || (job.lease === null && job.dueAt > Date.now())
      return !isBusy && isAtRest && job?.setAt === (await jobOf(call))?.setAt
    })

  return {
    clock,
    platform,
    handler,
    settings,
    service,
    api: service.api,
    asClient,
    jobOf,
    settled,
    ran: () => handler.requests.map(({ body }) => body.call.argumentsJson),
    listings: ({ conversationKey }) =>
      platform.requests.filter(({ endpoint, body }) => endpoint === 'list' && body.conversationKey === conversationKey),
    list: (call, replica = service) => asClient(LIST_PENDING_PATH, call, replica),
    async message(call) {
      const { body } = await asClient(SEND_MESSAGE_PATH, call)
      await settled(call)
      return body.runId
    },
    /** Lets time pass, and the watch take its turn. */
    async after(ms, call) {
      await settled(call)
      clock.advance(ms)
      await settled(call)
    },
  }
}
