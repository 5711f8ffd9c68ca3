import { errors } from './responses.ts'
import type { Routes } from './route-schema.ts'
import { routeSchema } from './route-schema.ts'
import { Me } from './schemas.ts'

const schema = routeSchema({
  tags: ['Operations'],
  operationId: 'getMe',
  summary: 'Say whose token this is',
  response: { 200: Me, ...errors('unauthorized', 'forbidden', 'overloaded') },
})

export const meRoutes: Routes<object> = async (server) => {
  server.get('/v1/me', { schema }, async ({ caller }) => caller as Me)
}
