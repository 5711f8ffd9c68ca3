import { callKey, countDone, type ToolCallEvent } from './common.ts'

const calls = new Map<string, Record<string, ToolCallEvent>>()

export function remember(event: ToolCallEvent): void {
  const key = callKey(event)
  const call = calls.get(key) ?? {}
  if (call[event.eventType]) return
  call[event.eventType] = event
  calls.set(key, call)
  countDone()
}
