import type { CallView } from '../calls/schemas.ts'
import { CLIENT_SERVER_ID } from '../platform/wire.ts'
import { messageOf } from '../support/errors.ts'
import type { JsonRecord } from '../support/json/values.ts'
import { type ArgumentsOf, readParameters, type ToolParameters } from './parameters.ts'

/** Where a deferred result goes. It is plain JSON, so it can wait in a queue. */
export interface Callback {
  readonly path: string
  readonly token: string
}

export interface ToolContext {
  readonly call: CallView
  /** The same for every attempt at this call. Pass it on to whatever must not happen twice. */
  readonly idempotencyKey: string
  /** Aborts when toolhook hangs up, as the call has ended or the tool's timeout has passed. */
  readonly signal: AbortSignal
  readonly callback: Callback
}

export interface ToolDefinition<Schema, Result> {
  readonly name: string
  /** The model reads it, to choose a tool. */
  readonly description: string
  /** JSON Schema, written by hand or with TypeBox; or a Standard Schema, such as Zod's. */
  readonly parameters: Schema
  readonly run: (args: ArgumentsOf<Schema>, context: ToolContext) => Result
}

/** A tool as the platform's thread config declares it. */
export interface ClientTool {
  readonly name: string
  readonly serverId: typeof CLIENT_SERVER_ID
  readonly description: string
  readonly parametersJsonSchema: JsonRecord
}

export interface DefinedTool<Arguments = unknown, Result = unknown> extends ToolParameters<Arguments> {
  readonly name: string
  readonly description: string
  run(args: Arguments, context: ToolContext): Result
}

/** Throws at once on a definition that could not be declared or checked. */
export function defineTool<const Schema extends object, Result>(
  definition: ToolDefinition<Schema, Result>,
): DefinedTool<ArgumentsOf<Schema>, Result> {
  const { name, description, parameters, run } = definition
  try {
    if (typeof name !== 'string' || name === '') throw new Error('it needs a name')
    if (typeof run !== 'function') throw new Error('it needs a run function')
    return { name, description, run, ...readParameters(parameters) }
  } catch (cause) {
    throw new TypeError(`The tool ${JSON.stringify(name)} cannot be defined: ${messageOf(cause)}`, { cause })
  }
}

export function toolsByName(tools: readonly DefinedTool[]): ReadonlyMap<string, DefinedTool> {
  const byName = new Map<string, DefinedTool>()
  for (const tool of tools) {
    if (!tool.parse) throw new TypeError(`The tool ${JSON.stringify(tool.name)} must be made with defineTool`)
    if (byName.has(tool.name)) throw new TypeError(`Two tools are named ${JSON.stringify(tool.name)}`)
    byName.set(tool.name, tool)
  }
  return byName
}

/** The value for `clientTools` in the platform's thread config. */
export function clientTools(tools: readonly DefinedTool[]): ClientTool[] {
  return Array.from(toolsByName(tools).values(), ({ name, description, jsonSchema }) => ({
    name,
    serverId: CLIENT_SERVER_ID,
    description,
    parametersJsonSchema: structuredClone(jsonSchema),
  }))
}
