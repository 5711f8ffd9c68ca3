import { LIST_PENDING_PATH, SEND_MESSAGE_PATH } from '../../src/platform/wire.ts'
import { upstreamAt } from '../lab/lab.ts'
import { millisecondsOf, post } from '../load/client.ts'
import { type Figure, note, spread, under } from '../report/figures.ts'
import { median } from '../report/statistics.ts'
import { conversation } from '../traffic/calls.ts'
import { operationOn } from '../traffic/requests.ts'
import type { Scenario } from './scenario.ts'

const SAMPLES = 2000

/** Only a message waits for the store, which has to hold its watch. The listings are empty, as most are. */
const OPERATIONS = {
  'conversation-state': '/api/v1/llm/conversation-state',
  'the listing': LIST_PENDING_PATH,
  'send-message': SEND_MESSAGE_PATH,
}

export const gateway: Scenario = {
  summary: 'Requests passed on to an instant platform, one at a time, by turns with the same request made directly',

  run: (lab) =>
    lab.onEachStore(async (store) => {
      const platform = await lab.peer('platform')
      const upstream = upstreamAt(platform)
      const server = await lab.toolhook(store, { ...upstream, TOOL_HANDLERS: `*=${platform.url}` })
      const samples = lab.scaled(SAMPLES)
      const figures: Figure[] = []
      for (const [name, path] of Object.entries(OPERATIONS)) {
        const direct: number[] = []
        const passedOn: number[] = []
        // The first half warms up.
        for (let number = -samples; number < samples; number++) {
          const request = operationOn(conversation(number + samples), path, upstream.UPSTREAM_API_KEY as string)
          direct.push(await millisecondsOf(() => post(platform.url, request)))
          passedOn.push(await millisecondsOf(() => post(server.url, request)))
        }
        const added = median(passedOn.slice(samples)) - median(direct.slice(samples))
        figures.push(
          note(`${server.name}: ${name}`, spread(passedOn.slice(samples))),
          under(`${server.name}: added to ${name}, at the median`, added, 2, 'ms'),
        )
      }
      return figures
    }),
}
