import { Type } from '@sinclair/typebox'
import type { Migrator } from '../migrations/migrator.ts'
import { JSON_LINES_TYPE, sendLines } from '../server/lines.ts'
import { untilClosed } from '../server/replies.ts'
import { errors, READ_ERRORS } from '../server/responses.ts'
import type { Routes } from '../server/route-schema.ts'
import { routeSchema } from '../server/route-schema.ts'
import { eachRecord } from '../store/bulk.ts'
import type { Database } from '../store/database.ts'
import { writeBackup } from './file.ts'

const schema = routeSchema({
  operationId: 'downloadBackup',
  tags: ['Operations'],
  summary: 'Download all that the store holds',
  description: '`toolhook backup` calls it and checks the file. A backup that cannot finish breaks the connection.',
  response: {
    200: {
      description: 'The file that `toolhook restore` reads',
      content: { [JSON_LINES_TYPE]: { schema: Type.String() } },
    },
    ...errors(...READ_ERRORS),
  },
})

export const backupRoutes: Routes<{ database: Database; migrator: Migrator }> = async (
  server,
  { database, migrator },
) => {
  server.get(
    '/v1/backup',
    { schema, exposeHeadRoute: false, config: { permission: 'administer', room: 'downloads' } },
    async (_request, reply) => {
      await migrator.untilDone(untilClosed(reply))
      return sendLines(reply, writeBackup(eachRecord(database)))
    },
  )
}
