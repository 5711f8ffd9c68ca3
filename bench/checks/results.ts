import type { Stats } from '../../src/calls/statistics/schemas.ts'
import { until } from '../../test/fixtures/until.ts'
import type { Server } from '../lab/server.ts'
import { getJson, getJsonLines, getPages } from '../load/client.ts'
import { KEPT_PATH } from '../peers/common.ts'
import type { Heard } from '../peers/platform.ts'
import type { Figure } from '../report/figures.ts'
import type { Call } from '../traffic/calls.ts'
import { sameItems } from './same.ts'

function resultFacts({ conversationKey, runId, id, name, resultJson }: Call): unknown[] {
  return [conversationKey, runId, id, name, JSON.parse(resultJson)]
}

async function* heardBy(platform: Server): AsyncIterable<unknown> {
  for await (const heard of getJsonLines<Heard>(platform.url + KEPT_PATH)) {
    if ('ran' in heard) yield heard
    else
      for (const { toolCallId, toolName, resultJson } of heard.results)
        yield [heard.conversationKey, heard.runId, toolCallId, toolName, resultJson]
  }
}

/** The platform has each call's result, and the handler was asked for each of those that were to run. */
export function checkPlatform(name: string, platform: Server, calls: Call[], toRun: Call[] = []): Promise<Figure> {
  return sameItems(name, [...calls.map(resultFacts), ...toRun.map(({ id }) => ({ ran: id }))], heardBy(platform))
}

async function* deliveredBy({ url }: Server): AsyncIterable<unknown> {
  // The platform has a result a moment before toolhook has noted that.
  await until('no result is queued', async () => (await getJson<Stats>(`${url}/v1/stats`)).bySubmission.queued === 0)
  for await (const calls of getPages(url, { limit: '500', submission: 'delivered' }))
    for (const { conversationKey, runId, toolCallId, toolName, submission } of calls)
      yield [conversationKey, runId, toolCallId, toolName, submission?.resultJson]
}

export function checkDelivered(server: Server, calls: Call[]): Promise<Figure> {
  return sameItems(
    `${server.name}: calls that show their result as delivered`,
    calls.map(resultFacts),
    deliveredBy(server),
  )
}
