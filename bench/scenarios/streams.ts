import { resolve } from 'node:path'
import { Program } from '../../test/fixtures/program.ts'
import type { Lab } from '../lab/lab.ts'
import { post } from '../load/client.ts'
import { openLoop } from '../load/open-loop.ts'
import type { Store } from '../options.ts'
import { type Figure, note, quantity, spread, under } from '../report/figures.ts'
import { percentile } from '../report/statistics.ts'
import { conversation, usualCall } from '../traffic/calls.ts'
import { signStandard } from '../traffic/requests.ts'
import { deliveryAt, pairs } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

async function openStreams(lab: Lab, urls: string[]): Promise<Program> {
  const args = ['stream-readers.ts', ...urls]
  const readers = lab.adopt(
    new Program({ command: process.execPath, args, cwd: resolve(import.meta.dirname, '../load') }),
  )
  await readers.until('the streams are open', () => readers.stdout.startsWith('open'))
  return readers
}

async function trial(lab: Lab, store: Store, isFiltered: boolean): Promise<Figure[]> {
  const streams = lab.scaled(1000)
  const server = await lab.toolhook(store)
  const filter = (number: number): string =>
    isFiltered ? `?conversationKey=${conversation(number).conversationKey}` : ''
  const readers = await openStreams(
    lab,
    Array.from({ length: streams }, (_, number) => `${server.url}/v1/stream${filter(number)}`),
  )

  const workload = pairs({ call: (number) => ({ ...usualCall(number), ...conversation(number % streams) }) })
  let events = 0
  const schedule = { perSecond: 200, seconds: lab.scaled(8), warmUpSeconds: lab.scaled(2) }
  const latencies = await openLoop(schedule, () => post(server.url, signStandard(deliveryAt(workload, events++))))

  // Cutting readers off would keep ingest quick, so the figure counts only if they all got everything.
  const changes = isFiltered ? events : events * streams
  await readers.until(`the streams have brought ${changes} changes`, () => readers.stdout.endsWith(`\n${changes}\n`))
  await lab.clear()

  const name = `${server.name}: ${quantity(streams)} streams of ${isFiltered ? 'one conversation each' : 'everything'}`
  return [
    note(`${name}, ${quantity(changes)} changes`, spread(latencies)),
    under(`${name}: ingest p99`, percentile(latencies, 99), 50, 'ms'),
  ]
}

export const streams: Scenario = {
  summary: 'Acknowledgements at 200 events/s, with 1,000 streams open',
  run: (lab) =>
    lab.onEachStore(async (store) => [...(await trial(lab, store, true)), ...(await trial(lab, store, false))]),
}
