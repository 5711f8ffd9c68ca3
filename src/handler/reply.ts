// How a tool ends, and how toolhook is told.

/** Return it from `run` to give the result later, with `sendResult`. */
export const DEFERRED: unique symbol = Symbol.for('toolhook.deferred')

/** A failure that the model should read. The text of any other error stays in the handler. */
export class ToolError extends Error {
  override readonly name = 'ToolError'
}

export interface Reply {
  readonly status: number
  readonly headers: Readonly<Record<string, string>>
  readonly body: string | null
}

export const FAILED = { 'toolhook-outcome': 'failed' }
const JSON_TYPE = { 'content-type': 'application/json' }

/** Ends a request before any tool has run. People read the message, in the console or from `toolhook try`. */
export class RefusedRequest extends Error {
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }
}

export function errorReply(status: number, error: string, headers?: Reply['headers']): Reply {
  return { status, headers: { ...JSON_TYPE, ...headers }, body: JSON.stringify({ error }) }
}

/** The tool has taken effect by now, so a database's 64-bit id must not turn that into a failure. */
function withBigInts(_key: string, value: unknown): unknown {
  return typeof value === 'bigint' ? JSON.rawJSON(String(value)) : value
}

/** An error that was returned counts as thrown, since its JSON, `{}`, would pass for a success. */
export function replyWith(result: unknown): Reply {
  if (result instanceof ToolError) return errorReply(200, result.message, FAILED)
  if (Error.isError(result)) throw result
  if (result === DEFERRED) return { status: 202, headers: {}, body: null }
  return { status: 200, headers: JSON_TYPE, body: JSON.stringify(result, withBigInts) ?? 'null' }
}
