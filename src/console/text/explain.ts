import type { Call } from '../api/types.ts'
import { preview } from '../json/layout.ts'
import type { JsonText } from '../json/tokens.ts'

export function toolNameOf(call: Call): string {
  return call.toolName ?? 'Unnamed tool'
}

export function startOf(call: Call): string {
  return call.startedAt ?? call.createdAt
}

/** A negative time is valid on the wire, but measures nothing. */
export function executionMsOf(call: Call): number | null {
  const ms = Number(call.executionTimeMs)
  return ms > 0 ? ms : null
}

export function endedBadly(call: Call): boolean {
  return call.phase === 'terminal' && call.status !== 'COMPLETED'
}

/** What an open call is waiting for, as the end of "Waiting for…". */
export function awaitedBy({ status, submission, isClientTool, serverId }: Call): string {
  if (status === 'REQUIRES_CONFIRMATION') return 'a person to approve it'
  if (submission?.state === 'queued') return 'the platform to take its result'
  if (submission?.state === 'rejected') return 'you to retry: its result was rejected'
  if (submission?.state === 'failed') return 'you to retry: its result was never confirmed'
  if (submission) return 'the platform to report its end'
  if (isClientTool) return 'your client to submit a result'
  return serverId ? `${serverId} to answer` : 'the tool to answer'
}

/** An error that was overcome explains nothing. */
export function forwardingErrorOf({ submission }: Call): string | null {
  return submission && submission.state !== 'delivered' ? submission.lastError : null
}

export interface Reason {
  source: string
  text: string
}

/** All that is known of why a call ended badly, the most telling first. */
export function reasonsOf(call: Call): Reason[] {
  const { submission, resultJson, endReason } = call
  const toolError = gistOf(submission?.error)
  const emptiness = !toolError && failedByItsResult(call) ? 'It was empty, which the platform records as a failure' : ''
  return [
    { source: 'Your tool’s error', text: toolError },
    { source: 'Your tool’s result', text: emptiness },
    { source: 'Result', text: gistOf(resultJson) },
    { source: 'End reason', text: gistOf(endReason) },
    { source: 'Forwarding', text: shortened(forwardingErrorOf(call) ?? '') },
  ].filter(({ text }) => text)
}

/** A result that the platform never took is not why the call ended. */
function failedByItsResult({ status, submission }: Call): boolean {
  return status === 'FAILED' && submission?.state === 'delivered' && submission.expectedStatus === 'FAILED'
}

export function mainReasonOf(call: Call): string {
  return reasonsOf(call)[0]?.text ?? 'No reason was given'
}

const LONGEST_GIST = 500

/** The shape of an error is up to its sender, so take the words where they usually are, or else show it as it is. */
function gistOf(json: JsonText | null | undefined): string {
  if (!json) return ''
  const value = JSON.parse(json)
  if (typeof value === 'string') return shortened(value)
  const words = [value.message, value.error, value.error?.message].find((place) => place && typeof place === 'string')
  return words ? shortened(words) : preview(json)
}

function shortened(words: string): string {
  return words.length > LONGEST_GIST ? `${words.slice(0, LONGEST_GIST)}…` : words
}
