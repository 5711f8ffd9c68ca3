// `toolhook/handler`, the kit for writing client tools. It loads nothing of the server.

export { type SendResultOptions, sendResult } from './callback.ts'
export type { HandlerOptions } from './core.ts'
export { createHandler, type Handler } from './create-handler.ts'
export type { ArgumentsOf } from './parameters.ts'
export { DEFERRED, ToolError } from './reply.ts'
export type { Callback, ClientTool, DefinedTool, ToolContext, ToolDefinition } from './tool.ts'
export { clientTools, defineTool } from './tool.ts'
