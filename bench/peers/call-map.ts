import { callKey, countDone, type ToolCallEvent } from './common.ts'

const calls = new Map<string, Record<string, ToolCallEvent>>()

export function remember(event: ToolCallEvent): void {
  const call = calls.getOrInsertComputed(callKey(event), () => ({}))
  if (call[event.eventType]) return
  call[event.eventType] = event
  countDone()
}
