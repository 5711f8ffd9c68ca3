import type { Static } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'
import { OneOf } from '../support/schema/building-blocks.ts'
import { errors } from './responses.ts'
import type { Routes } from './route-schema.ts'
import { routeSchema } from './route-schema.ts'

export type Me = Static<typeof Me>
export const Me = Type.Object({ name: Type.String(), role: OneOf(['admin', 'operator', 'reader']) })

const schema = routeSchema({
  tags: ['Operations'],
  operationId: 'getMe',
  summary: 'Say whose token this is',
  response: { 200: Me, ...errors('unauthorized', 'forbidden', 'overloaded') },
})

export const meRoutes: Routes<object> = async (server) => {
  server.get('/v1/me', { schema }, async ({ caller }) => caller as Me)
}
