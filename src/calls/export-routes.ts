import { CloneType, Type } from '@sinclair/typebox'
import type { Call } from '../lifecycle/call.ts'
import { JSON_LINES_TYPE, sendLines } from '../server/lines.ts'
import { untilClosed } from '../server/replies.ts'
import { errors, READ_ERRORS } from '../server/responses.ts'
import type { Routes } from '../server/route-schema.ts'
import { routeSchema } from '../server/route-schema.ts'
import { CallFilters, Selection } from './filters.ts'
import type { Finder } from './finder.ts'
import { CallView } from './schemas.ts'
import type { CallViews } from './view.ts'

interface Parts {
  readonly finder: Finder
  readonly views: CallViews
}

const PAGE_SIZE = 200

const schema = routeSchema({
  operationId: 'exportCalls',
  tags: ['Calls'],
  summary: 'Export calls with their deliveries, newest first',
  description: 'One line of JSON for each call. An export that cannot finish breaks the connection.',
  querystring: Type.Object(CallFilters.properties, { additionalProperties: false }),
  response: {
    200: { description: 'Each line', content: { [JSON_LINES_TYPE]: { schema: CloneType(CallView) } } },
    ...errors(...READ_ERRORS),
  },
})

export const exportRoutes: Routes<Parts> = async (server, { finder, views }) => {
  async function* linesOf(pages: AsyncIterable<readonly Call[]>): AsyncIterable<Buffer> {
    for await (const calls of pages) {
      // In JSON a line break can only be spacing.
      const lines = calls.flatMap((call) => [
        ...Array.from(views.withEvents(call), (part) => part.replaceAll(/[\r\n]/g, '')),
        '\n',
      ])
      if (lines.length > 0) yield Buffer.from(lines.join(''))
    }
  }

  server.get(
    '/v1/export',
    { schema, exposeHeadRoute: false, config: { room: 'downloads' } },
    async ({ query }, reply) =>
      sendLines(reply, linesOf(finder.pages(new Selection(query), PAGE_SIZE, untilClosed(reply)))),
  )
}
