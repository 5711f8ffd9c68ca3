// From a request to its reply, with no transport. The adapters are in fetch.ts and node.ts.
import type { KeyObject } from 'node:crypto'
import { listOf, standardSecret, textOf } from '../config/readers.ts'
import { messageOf } from '../support/errors.ts'
import { spanAt } from '../support/json/scan.ts'
import { standardKey } from '../support/signing/standard-webhooks.ts'
import { MIB } from '../support/units.ts'
import { roundedIntegersIn } from './exact-numbers.ts'
import { invalidArguments } from './issues.ts'
import { type Incoming, readRequest, type SignedCall } from './read-request.ts'
import { errorReply, RefusedRequest, type Reply, replyWith, ToolError } from './reply.ts'
import { type DefinedTool, type ToolContext, toolsByName } from './tool.ts'

export interface HandlerOptions {
  /** toolhook's OUTBOUND_SECRET, or several during a rotation. Without one, `createHandler` throws. */
  readonly secret: string | readonly string[] | undefined
  readonly tools: readonly DefinedTool[]
  /** By default 16 MiB, which holds any call that toolhook's default MAX_BODY_BYTES lets in. */
  readonly maxBodyBytes?: number
  /** Hears of each throw that is not a `ToolError`. By default it goes to `console.error`. */
  readonly onError?: (error: unknown, context: ToolContext) => unknown
}

/** It never rejects. */
export type Respond = (incoming: Incoming) => Promise<Reply>

function keysOf(secret: HandlerOptions['secret'] = ''): KeyObject[] {
  const text = textOf([secret].flat().join())
  if (!text) throw new TypeError("The handler's secret is not set. Give it toolhook's OUTBOUND_SECRET")
  try {
    return listOf(standardSecret)(text).map(standardKey)
  } catch (error) {
    throw new TypeError(`The handler's secret ${messageOf(error)}`)
  }
}

function logError(error: unknown, { call }: ToolContext): void {
  console.error('The tool %j failed in call %s:', call.toolName, call.key, error)
}

async function run(tool: DefinedTool, { context, text }: SignedCall): Promise<unknown> {
  const given = context.call.argumentsJson
  const rounded = given ? roundedIntegersIn(text, spanAt(text, ['call', 'argumentsJson'])[0]) : []
  if (rounded.length > 0) throw invalidArguments(rounded)
  const args = await tool.parse(given ?? {})
  context.signal.throwIfAborted()
  return tool.run(args, context)
}

export function responder({ secret, tools, maxBodyBytes = 16 * MIB, onError = logError }: HandlerOptions): Respond {
  if (!(maxBodyBytes > 0)) throw new TypeError('maxBodyBytes must be a number of bytes')
  const keys = keysOf(secret)
  const byName = toolsByName(tools)

  async function answer(signed: SignedCall): Promise<Reply> {
    const { context } = signed
    const tool = byName.get(String(context.call.toolName))
    if (!tool) return errorReply(404, `The handler has no such tool. It has: ${[...byName.keys()].join(', ')}.`)
    try {
      return replyWith(await run(tool, signed))
    } catch (error) {
      if (error instanceof ToolError) return replyWith(error)
      const wasCancelled = context.signal.aborted && [error, Object(error).cause].includes(context.signal.reason)
      if (!wasCancelled) Promise.try(onError, error, context).catch((failure) => logError(failure, context))
      return errorReply(500, "The tool threw an error, which is in the handler's log.")
    }
  }

  return async (incoming) => {
    if (incoming.method !== 'POST') return errorReply(405, 'This is a tool handler. It takes POST.', { allow: 'POST' })
    return readRequest(incoming, keys, maxBodyBytes).then(answer, (error) =>
      error instanceof RefusedRequest
        ? errorReply(error.status, error.message)
        : errorReply(400, 'The request broke off.'),
    )
  }
}
