import type { ServerResponse } from 'node:http'
import { Readable } from 'node:stream'

export const HOST = '127.0.0.1'
export const PORT = Number(process.env.PORT)
export const SECRET = String(process.env.WEBHOOK_SECRET)
export const PROGRESS_PATH = '/progress'
/** Lists all that the peer holds, as lines of JSON, to be checked against what it was sent. */
export const KEPT_PATH = '/kept'
export const SUBMIT_PATH = '/api/v1/llm/submit-client-tool-results'

export interface ToolCallEvent {
  eventType: string
  context: { conversationKey: string; runId: string; userId: string }
  payload: {
    toolCall: { id: string; name: string; serverId: string; status: string; argumentsJson: object; resultJson?: object }
    executionTimeMs?: string
  }
}

export interface Progress {
  /** Distinct events stored, or results received. */
  done: number
  /** When the last of them was, in seconds on the monotonic clock that all processes share. */
  lastDoneAt: number
}

export type Lines = Iterable<string> | AsyncIterable<string>

const progress: Progress = { done: 0, lastDoneAt: 0 }
const clockOrigin = Number(process.hrtime.bigint()) / 1e9 - performance.now() / 1000

export function countDone(count = 1): void {
  progress.done += count
  progress.lastDoneAt = clockOrigin + performance.now() / 1000
}

export function answerProgress(response: ServerResponse): void {
  response.end(JSON.stringify(progress))
}

export function answerLines(response: ServerResponse, lines: Lines): void {
  Readable.from(lines)
    .map((line) => `${line}\n`)
    .pipe(response)
}

export function callKey(event: ToolCallEvent): string {
  return `${event.context.conversationKey}:${event.payload.toolCall.id}`
}
