import { Type } from '@sinclair/typebox'
import { ApiError } from '../support/errors.ts'
import { errors } from './responses.ts'
import type { Routes } from './route-schema.ts'
import { routeSchema } from './route-schema.ts'

const Fine = Type.Object({ status: Type.Literal('ok') })
const common = { tags: ['Operations'], security: [] }
const liveSchema = routeSchema({
  operationId: 'checkLiveness',
  ...common,
  summary: 'Check that the process works',
  response: { 200: Fine },
})
const readySchema = routeSchema({
  operationId: 'checkReadiness',
  ...common,
  summary: 'Check that an event can be stored now',
  response: { 200: Fine, ...errors('store_unavailable', 'shutting_down') },
})

interface Parts {
  readonly storeProbe: { check(): Promise<void> }
  readonly isDraining: () => boolean
}

export const healthRoutes: Routes<Parts> = async (server, { storeProbe, isDraining }) => {
  server.get('/healthz', { schema: liveSchema }, async () => ({ status: 'ok' as const }))

  server.get('/readyz', { schema: readySchema }, async () => {
    if (isDraining()) throw new ApiError('shutting_down', 'this replica is shutting down')
    await storeProbe.check()
    return { status: 'ok' as const }
  })
}
