// What REDACT does to a call. The same rule masks it on its way into the store and on its way out to a reader.

import { crc32 } from 'node:zlib'
import { mayBeCut } from '../support/excerpt.ts'
import type { Span } from '../support/json/scan.ts'
import { Fingerprints } from '../support/masking/fingerprints.ts'
import type { KeyNames } from '../support/masking/keys.ts'
import { Masker } from '../support/masking/masker.ts'
import type { Edit } from '../support/text-edits.ts'
import { edited, shifted } from '../support/text-edits.ts'
import type { Call } from './call.ts'
import { argumentsOf, endingOf } from './call.ts'
import type { CallEvent } from './event.ts'
import { sealed } from './event.ts'
import { isOpen } from './execution.ts'
import { draftsOf, editsOf } from './masked-fields.ts'
import { sealOf } from './seal.ts'
import type { Submission } from './submission.ts'
import { isGivenUp, isUnsettled, resultToCompare } from './submission.ts'

function maskedEvent(event: CallEvent, edits: readonly Edit[], key: string): CallEvent {
  if (edits.length === 0) return event
  const moved = (span: Span | null): Span | null => span && shifted(span, edits)
  return {
    ...sealed(event, key),
    body: edited(event.body, edits),
    toolCallSpan: shifted(event.toolCallSpan, edits),
    argumentsSpan: moved(event.argumentsSpan),
    resultSpan: moved(event.resultSpan),
    endReasonSpan: moved(event.endReasonSpan),
  }
}

function maskedSubmission(submission: Submission, edits: readonly Edit[], key: string): Submission {
  if (edits.length === 0) return submission
  return {
    ...submission,
    text: edited(submission.text, edits),
    masked: submission.masked ?? { seal: sealOf(key, resultToCompare(submission).text), realText: submission.text },
  }
}

/** What peers and people said. An excerpt that was cut before a value was known may end in half of it. */
function withMaskedWords(call: Call, masker: Masker, hasLearnt: boolean): Call {
  const { submission, execution } = call
  const masked = (text: string | null): string | null =>
    text && (hasLearnt && mayBeCut(text) ? masker.cutText(text) : masker.text(text))
  return {
    ...call,
    submission: submission && { ...submission, lastError: masked(submission.lastError) },
    execution: execution && {
      ...execution,
      attempts: execution.attempts.map((each) => ({ ...each, detail: masked(each.detail) })),
      decision: execution.decision && { ...execution.decision, reason: masked(execution.decision.reason) },
    },
  }
}

function textsOf({ events, submission, listedArguments, execution }: Call): (string | null | undefined)[] {
  return [
    ...events.map(({ body }) => body),
    submission?.text,
    submission?.lastError,
    listedArguments,
    execution?.decision?.reason,
    ...(execution?.attempts.map(({ detail }) => detail) ?? []),
  ]
}

/** REDACT, with the store's key. */
export interface MaskingRule {
  readonly names: KeyNames
  readonly key: string
}

/** One that knows the values that have been masked in these calls. */
export function maskerFor(calls: readonly Call[], { names, key }: MaskingRule): Masker {
  const known = calls.flatMap(({ masking }) => masking?.fingerprints ?? [])
  return new Masker(names, new Fingerprints(crc32(key), known))
}

/** Gives the call itself if nothing in it can need masking. Masking it again changes nothing. */
export function maskedCall(real: Call, rule: MaskingRule): Call {
  const { names, key } = rule
  if (!real.masking && !textsOf(real).some((text) => text && names.mayBeIn(text))) return real
  const masker = maskerFor([real], rule)
  const { fingerprints } = masker
  const knownCount = fingerprints.count

  // Every text is drafted before any is finished, since a report may quote a value from any other.
  const listedArguments = real.listedArguments && masker.data(real.listedArguments)
  const hasFailed = Boolean(real.submission?.handlerFailure)
  const ofEvents = real.events.map(({ body, toolCallSpan }) => draftsOf(body, toolCallSpan[0], masker, hasFailed))
  const ofSubmission = real.submission ? draftsOf(real.submission.text, 0, masker, hasFailed) : []
  const call = withMaskedWords(
    {
      ...real,
      listedArguments,
      events: real.events.map((event, n) => maskedEvent(event, editsOf(ofEvents[n] ?? [], masker), key)),
      submission: real.submission && maskedSubmission(real.submission, editsOf(ofSubmission, masker), key),
    },
    masker,
    fingerprints.count > knownCount,
  )

  const { listedSeal = null, realArguments = null } = real.masking ?? {}
  const masking = {
    fingerprints: fingerprints.all,
    listedSeal:
      listedSeal ?? (listedArguments === real.listedArguments ? null : sealOf(key, real.listedArguments as string)),
    realArguments:
      realArguments ?? (call.execution && argumentsOf(call) !== argumentsOf(real) ? argumentsOf(real) : null),
  }
  return fingerprints.count > 0 || masking.listedSeal || masking.realArguments ? { ...call, masking } : call
}

/** Whether a call has text that it did not have before. One that has none stays as it was stored. */
export function hasNewText(before: Call | undefined, call: Call): boolean {
  const known = before ? textsOf(before) : []
  return textsOf(call).some((text) => text && !known.includes(text))
}

/** Drops the real values that nothing can need any more. */
export function withoutSpentValues(call: Call): Call {
  const { masking, execution, submission } = call
  let spent = call
  if (masking?.realArguments && !(execution && isOpen(execution)))
    spent = { ...spent, masking: { ...masking, realArguments: null } }
  const mayBeSent = submission && !endingOf(call) && (isUnsettled(submission) || isGivenUp(submission))
  if (submission?.masked?.realText && !mayBeSent)
    spent = { ...spent, submission: { ...submission, masked: { ...submission.masked, realText: null } } }
  return spent
}
