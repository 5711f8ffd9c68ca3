import type { KeyObject } from 'node:crypto'
import { hasStandardSignature } from '../support/signing/standard-webhooks.ts'
import { MINUTE, SECOND } from '../support/units.ts'
import { RefusedRequest } from './reply.ts'
import type { ToolContext } from './tool.ts'

/** A request, whatever carried it. */
export interface Incoming {
  readonly method: string | undefined
  header(name: string): string | null | undefined
  /** The bytes as they were sent. Throws a `RefusedRequest` if something else has taken them. */
  body(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>
  readonly signal: AbortSignal
}

export interface SignedCall {
  readonly context: ToolContext
  readonly text: string
}

const TOLERANCE_MS = 5 * MINUTE

/** The signature covers the bytes, and JSON that was parsed gives the same ones back only by luck. */
export function bodyAlreadyRead(remedy: string): RefusedRequest {
  return new RefusedRequest(500, `A body parser read the request first, so its signature cannot be checked. ${remedy}`)
}

async function readBytes(incoming: Incoming, maxBytes: number): Promise<Buffer> {
  const requireRoomFor = (length: number): void => {
    if (length > maxBytes)
      throw new RefusedRequest(413, `The request is larger than the handler's maxBodyBytes, ${maxBytes}.`)
  }
  requireRoomFor(Number(incoming.header('content-length')))
  // One growing buffer, since a list of tiny chunks would take many times their size.
  let buffer = Buffer.alloc(0)
  let length = 0
  for await (const chunk of incoming.body()) {
    const needed = length + chunk.length
    requireRoomFor(needed)
    if (needed > buffer.length) buffer = Buffer.concat([buffer], Math.min(Math.max(needed, 2 * length), maxBytes))
    buffer.set(chunk, length)
    length = needed
  }
  return buffer.subarray(0, length)
}

/** Notifications are signed with the same secret, and have no callback. */
function parseCall(text: string): Pick<ToolContext, 'call' | 'callback'> {
  try {
    const { call, callback } = JSON.parse(text)
    if (call.toolName && callback.path) return { call, callback }
  } catch {}
  throw new RefusedRequest(400, 'The request is signed, but is not a tool call.')
}

/** Reads no byte of a request whose headers rule it out. */
export async function readRequest(
  incoming: Incoming,
  keys: readonly KeyObject[],
  maxBytes: number,
): Promise<SignedCall> {
  const [id, timestamp, signatures] = ['id', 'timestamp', 'signature'].map((part) => incoming.header(`webhook-${part}`))
  if (!id || !timestamp || !signatures) throw new RefusedRequest(401, 'The request is not signed.')
  if (!(Math.abs(Number(timestamp) * SECOND - Date.now()) <= TOLERANCE_MS))
    throw new RefusedRequest(401, "The request's timestamp is over 5 minutes from the handler's clock.")
  const bytes = await readBytes(incoming, maxBytes)
  if (!hasStandardSignature(keys, id, timestamp, signatures, bytes))
    throw new RefusedRequest(401, "No signature matches. The handler's secret must be toolhook's OUTBOUND_SECRET.")
  const text = bytes.toString()
  return { text, context: { ...parseCall(text), idempotencyKey: id, signal: incoming.signal } }
}
