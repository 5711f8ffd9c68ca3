// What a route's schema is made of. Fastify checks requests with it, and the API's reference is drawn from it.
import type { FastifyPluginAsyncTypebox, TypeBoxTypeProvider } from '@fastify/type-provider-typebox'
import type { Static, TSchema, TUnsafe } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'
import type { FastifySchema } from 'fastify'

/** A plugin of routes, which is given the parts of the app that it needs. */
export type Routes<Parts extends object> = FastifyPluginAsyncTypebox<Parts>

type Inferred<Schema> = (TypeBoxTypeProvider & { schema: Schema })['validator']
type Same<A, B> = [A, B] extends [B, A] ? true : false

/** The type provider is made for TypeBox 1. Some schemas of 0.34 it would silently read as `never` or `unknown`. */
type Agreed<Schemas> = {
  [Part in keyof Schemas]: Part extends 'response'
    ? Agreed<Schemas[Part]>
    : Schemas[Part] extends TSchema
      ? Same<Inferred<Schemas[Part]>, Static<Schemas[Part]>> extends true
        ? Schemas[Part]
        : 'the type provider infers another type than this schema has'
      : Schemas[Part]
}

/** A generated client names its method after `operationId`, so that is part of the API. */
type Described = FastifySchema & Required<Pick<FastifySchema, 'operationId' | 'summary'>>

/** Compiles only if the route's handler will get the very types that the schema describes. */
export function routeSchema<Schema extends Described>(schema: Schema & Agreed<Schema>): Schema {
  return schema
}

/** TypeBox 0.34 reads the first half, and the type provider the second. */
type Bytes = TUnsafe<Buffer> & { '~unsafe': Buffer }

/** A body that reaches the handler as bytes, because no digit of it may change. `described` is for the reference. */
export function Bytes(described: TSchema): Bytes {
  return Type.Unsafe({ ...described, [AS_BYTES]: true }) as Bytes
}

export const AS_BYTES = Symbol('as bytes')
