// Checked by `npm run typecheck`, and never run.

import { getRequestListener } from '@hono/node-server'
import { Type as Old } from '@sinclair/typebox'
import express from 'express'
import Fastify from 'fastify'
import { Hono } from 'hono'
import { Type } from 'typebox'
import { z } from 'zod'
import { clientTools, createHandler, DEFERRED, defineTool, type ToolContext } from '../../src/handler/index.ts'

type IsAny<Value> = 0 extends 1 & Value ? true : false
type IsSame<A, B> = IsAny<A | A[keyof A]> extends true ? false : [A, B] extends [B, A] ? true : false
declare function typeOf<Actual>(value: Actual): { is<Expected>(proof: IsSame<Actual, Expected>): void }

interface Refund {
  order: string
  reason: 'late' | 'broken'
  lines?: { quantity: number }[]
}
const named = { name: 'refund', description: 'Refunds an order' }

const onTypeBox034 = defineTool({
  ...named,
  parameters: Old.Object({
    order: Old.String(),
    reason: Old.Union([Old.Literal('late'), Old.Literal('broken')]),
    lines: Old.Optional(Old.Array(Old.Object({ quantity: Old.Integer() }))),
  }),
  run(args) {
    typeOf(args).is<Refund>(true)
    typeOf(args.lines).is<Refund['lines']>(true)
    // @ts-expect-error
    return args.amount
  },
})

const onTypeBox1 = defineTool({
  ...named,
  parameters: Type.Object({
    order: Type.String(),
    reason: Type.Enum(['late', 'broken']),
    lines: Type.Optional(Type.Array(Type.Object({ quantity: Type.Integer() }))),
  }),
  async run(args, context) {
    typeOf(args).is<Refund>(true)
    typeOf(args.lines).is<Refund['lines']>(true)
    typeOf(context.call.userId).is<string | null>(true)
    return DEFERRED
  },
})

const onJsonSchema = defineTool({
  ...named,
  parameters: {
    type: 'object',
    required: ['order', 'reason'],
    properties: {
      order: { type: 'string' },
      reason: { enum: ['late', 'broken'] },
      lines: {
        type: 'array',
        items: { type: 'object', required: ['quantity'], properties: { quantity: { type: 'integer' } } },
      },
    },
  },
  run(args) {
    typeOf(args).is<Refund>(true)
    typeOf(args.lines).is<Refund['lines']>(true)
  },
})

const onZod = defineTool({
  ...named,
  parameters: z.object({ day: z.iso.date().transform((day) => new Date(day)), copies: z.int().default(1) }),
  run(args) {
    typeOf(args).is<{ day: Date; copies: number }>(true)
    return { copies: args.copies }
  },
})

// What the handler passes is what is checked, so a transform that TypeBox would apply must not show in the type.
defineTool({
  ...named,
  parameters: Old.Object({
    day: Old.Transform(Old.String())
      .Decode((day) => new Date(day))
      .Encode(String),
  }),
  run: (args) => typeOf(args).is<{ day: string }>(true),
})
defineTool({
  ...named,
  parameters: Type.Object({
    day: Type.Codec(Type.String())
      .Decode((day) => new Date(day))
      .Encode(String),
  }),
  run: (args) => typeOf(args).is<{ day: string }>(true),
})

// @ts-expect-error: a function that takes other arguments than the schema's
defineTool({ ...named, parameters: Type.Object({ order: Type.String() }), run: (args: { order: number }) => args })

// A tool's own tests can call it.
declare const context: ToolContext
typeOf(onZod.run({ day: new Date(), copies: 2 }, context)).is<{ copies: number }>(true)

const tools = [onTypeBox034, onTypeBox1, onJsonSchema, onZod]
clientTools(tools)
const handler = createHandler({ secret: process.env.OUTBOUND_SECRET, tools })
express().post('/tools', handler.node)
Fastify().post('/tools', (request, reply) => handler.node(request.raw, reply.hijack().raw))
getRequestListener(new Hono().post('/tools', (c) => handler.fetch(c.req.raw)).fetch)
