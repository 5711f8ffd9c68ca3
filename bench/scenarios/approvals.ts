import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { clientCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { serveOnLoopback } from '../../src/simulator/loopback-server.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { scratchDir } from '../../test/fixtures/scratch-dir.ts'
import { Arrivals } from '../load/arrivals.ts'
import { post, postJson } from '../load/client.ts'
import { openLoop } from '../load/open-loop.ts'
import { note, spread, under } from '../report/figures.ts'
import { percentile } from '../report/statistics.ts'
import { AUTHORIZATION, signStandard } from '../traffic/requests.ts'
import type { Scenario } from './scenario.ts'

const PER_SECOND = 50

export const approvals: Scenario = {
  summary: `From an approval, through the listing's check, to the handler's request, at ${PER_SECOND} decisions/s`,

  run: (lab) =>
    lab.onEachStore(async (store) => {
      const runs = new Arrivals()
      const platform = lab.adopt(await Platform.start())
      const handler = lab.adopt(await serveOnLoopback(runs.asHandler))
      const TOOLS_FILE = join(scratchDir(), 'tools.json')
      writeFileSync(TOOLS_FILE, JSON.stringify({ '*': { url: handler.url, approval: true } }))
      const server = await lab.toolhook(store, { ...platform.settings, TOOLS_FILE })

      const schedule = { perSecond: PER_SECOND, seconds: lab.scaled(20), warmUpSeconds: lab.scaled(5) }
      const held: { id: string; key: string }[] = []
      while (held.length < PER_SECOND * (schedule.seconds + schedule.warmUpSeconds)) {
        const call = clientCall({ id: `call_${held.length}` })
        void platform.awaitResult(call)
        const delivery = signStandard({ id: `msg_${call.id}`, body: JSON.stringify(started(call)) })
        held.push({ id: call.id, key: (await postJson<{ callKey: string }>(server.url, delivery)).callKey })
      }
      const latencies = await openLoop(schedule, (number) => {
        const { id, key } = held[number] as (typeof held)[number]
        const approval = { path: `/v1/calls/${key}/decision`, headers: AUTHORIZATION, body: '{"approve":true}' }
        return Promise.all([runs.of(id), post(server.url, approval)])
      })
      return [
        note(`${server.name}: approval to the handler's request`, spread(latencies)),
        under(`${server.name}: p99`, percentile(latencies, 99), 25, 'ms'),
      ]
    }),
}
