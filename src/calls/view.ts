import { APPROVAL_PLACEHOLDERS } from '../config/readers.ts'
import type { Settings } from '../config/settings.ts'
import {
  anomaliesOf,
  argumentsOf,
  awaitsApproval,
  type Call,
  endingOf,
  isClientTool,
  isOverdue,
  openingOf,
  realArgumentsOf,
  statusOf,
} from '../lifecycle/call.ts'
import { jsonAt } from '../lifecycle/event.ts'
import type { Execution } from '../lifecycle/execution.ts'
import { fieldOf, type Submission } from '../lifecycle/submission.ts'
import { phaseOf } from '../lifecycle/vocabulary.ts'
import { isoTime } from '../platform/timestamp.ts'
import { timeOf } from '../store/ids.ts'
import { listWithBodies } from '../support/json/parts.ts'
import type { CallList } from './finder.ts'
import type { Redaction } from './redaction.ts'
import type { CallView, EventView, ExecutionView, SubmissionView } from './schemas.ts'

/** Writes a `View` of which some members are JSON text already, and must come out as they went in. */
function render<View, Raw extends keyof View>(plain: Omit<View, Raw>, raw: Record<Raw, string | null>): string {
  let text = JSON.stringify(plain).slice(0, -1)
  for (const name in raw) text += `,"${name}":${raw[name]}`
  return `${text}}`
}

function renderSubmission(submission: Submission): string {
  const { state, expectedStatus, attempts, lastError, handlerFailure } = submission
  const history = submission.history.map(([at, outcome]) => ({ at: isoTime(at), outcome }))
  return render<SubmissionView, 'resultJson' | 'error'>(
    { state, expectedStatus, attempts, lastError, history },
    {
      resultJson: fieldOf(submission, 'resultJson'),
      error: handlerFailure ? JSON.stringify({ message: handlerFailure }) : fieldOf(submission, 'error'),
    },
  )
}

function executionView({ state, reason, attempts, decideBy, decision }: Execution): ExecutionView {
  return {
    state,
    reason,
    attempts: attempts.map((attempt) => ({ ...attempt, at: isoTime(attempt.at) })),
    decideBy: isoTime(decideBy),
    decision: decision && { ...decision, at: isoTime(decision.at) },
  }
}

type ViewSettings = Pick<Settings, 'STALL_AFTER' | 'APPROVAL_URL' | 'PUBLIC_URL'>

/** Calls as they leave toolhook. Only `forHandler` gives a value that REDACT masks. */
export class CallViews {
  readonly #settings: ViewSettings
  readonly #redaction: Redaction

  constructor(settings: ViewSettings, redaction: Redaction) {
    this.#redaction = redaction
    this.#settings = settings
  }

  /** In parts, as a call with its deliveries can be too large to hold as one text. */
  *withEvents(stored: Call): Iterable<string> {
    const call = this.#redaction.shown(stored)
    yield `${this.#render(call, argumentsOf(call)).slice(0, -1)},"events":`
    yield* listWithBodies(
      call.events.map(
        ({ name, id, receivedAt, body }): EventView => ({ name, id, receivedAt: isoTime(receivedAt), body }),
      ),
    )
    yield '}'
  }

  page({ calls, nextCursor }: CallList): string[] {
    return [`{"calls":[${calls.map((call) => this.summary(call))}],"nextCursor":${JSON.stringify(nextCursor)}}`]
  }

  /** Null, too, where the call lacks a value that the link needs. */
  approvalUrl(call: Call): string | null {
    if (!awaitsApproval(call)) return null
    const { APPROVAL_URL, PUBLIC_URL } = this.#settings
    if (!APPROVAL_URL && call.execution && PUBLIC_URL) return `${PUBLIC_URL}/#/calls/${call.key}`
    let url = APPROVAL_URL
    for (const name of APPROVAL_PLACEHOLDERS) {
      if (!url?.includes(`{${name}}`)) continue
      const value = call[name]
      // A browser would resolve a segment of dots, however it is encoded.
      if (value === null || /^\.\.?$/.test(value)) return null
      url = url.replaceAll(`{${name}}`, () => encodeURIComponent(value.toWellFormed()))
    }
    return url ?? null
  }

  summary(stored: Call): string {
    const call = this.#redaction.shown(stored)
    return this.#render(call, argumentsOf(call))
  }

  forHandler(stored: Call): string {
    return this.#render(this.#redaction.shown(stored), realArgumentsOf(stored))
  }

  argumentsOf(stored: Call): string {
    return argumentsOf(this.#redaction.shown(stored))
  }

  #render(call: Call, argumentsJson: string): string {
    const opening = openingOf(call)
    const ending = endingOf(call)
    const status = statusOf(call)
    return render<CallView, 'argumentsJson' | 'resultJson' | 'endReason' | 'submission'>(
      {
        key: call.key,
        toolCallId: call.toolCallId,
        toolName: call.toolName,
        serverId: opening?.serverId ?? ending?.serverId ?? null,
        isClientTool: isClientTool(call),
        conversationKey: call.conversationKey,
        runId: call.runId,
        userId: call.userId,
        phase: phaseOf(status),
        status,
        requiresApprovalAt: isoTime(opening?.deadline ?? ending?.deadline),
        approvalUrl: this.approvalUrl(call),
        createdAt: isoTime(timeOf(call.key)),
        startedAt: isoTime(opening?.occurredAt),
        endedAt: isoTime(ending?.occurredAt),
        executionTimeMs: ending?.executionTimeMs ?? null,
        overdue: isOverdue(call, Date.now(), this.#settings.STALL_AFTER),
        dismissed: call.isDismissed,
        anomalies: anomaliesOf(call),
        execution: call.execution && executionView(call.execution),
      },
      {
        argumentsJson,
        resultJson: ending ? jsonAt(ending, ending.resultSpan) : null,
        endReason: ending ? jsonAt(ending, ending.endReasonSpan) : null,
        submission: call.submission && renderSubmission(call.submission),
      },
    )
  }
}
