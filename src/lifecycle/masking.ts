// What REDACT does to a call. The same rule masks it on its way into the store and on its way out to a reader.

import type { Span } from '../support/json/scan.ts'
import { skipSpace, textOf } from '../support/json/scan.ts'
import { Fingerprints } from '../support/masking/fingerprints.ts'
import type { Edit } from '../support/masking/keys.ts'
import { eachMember, edited, type KeyNames, plainKey, shifted } from '../support/masking/keys.ts'
import { Masker } from '../support/masking/masker.ts'
import type { Call } from './call.ts'
import { argumentsOf, endingOf } from './call.ts'
import type { CallEvent } from './event.ts'
import { sealed } from './event.ts'
import { isOpen } from './execution.ts'
import { sealOf } from './seal.ts'
import type { Submission } from './submission.ts'
import { isGivenUp, isUnsettled, resultToCompare } from './submission.ts'

/** A call keeps this many, which bounds its size. The texts that it holds at the time are masked with them all. */
const MOST_FINGERPRINTS = 256

const DATA_KEYS = new Set(['argumentsjson', 'resultjson'])
const REPORT_KEYS = new Set(['endreason', 'error'])

/** For a delivery or a ClientToolResult. A field that is repeated, or spelled twice, is masked each time. */
function editsOf(json: string, masker: Masker, keys: ReadonlySet<string>): Edit[] {
  const edits: Edit[] = []
  const isField = (key: string): boolean => DATA_KEYS.has(plainKey(key)) || REPORT_KEYS.has(plainKey(key))
  eachMember(json, skipSpace(json, 0), isField, (key, span) => {
    if (!keys.has(plainKey(key))) return
    const written = textOf(json, span)
    const text = keys === DATA_KEYS ? masker.data(written) : masker.report(written)
    if (text !== written) edits.push({ span, text })
  })
  return edits
}

function maskedEvent(event: CallEvent, masker: Masker, keys: ReadonlySet<string>, key: string): CallEvent {
  const edits = editsOf(event.body, masker, keys)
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

function maskedSubmission(submission: Submission, masker: Masker, keys: ReadonlySet<string>, key: string): Submission {
  const text = edited(submission.text, editsOf(submission.text, masker, keys))
  if (text === submission.text) return submission
  return {
    ...submission,
    text,
    masked: submission.masked ?? { seal: sealOf(key, resultToCompare(submission).text), realText: submission.text },
  }
}

function withMaskedExcerpts(call: Call, masker: Masker): Call {
  const { submission, execution } = call
  const masked = (text: string | null): string | null => text && masker.text(text)
  return {
    ...call,
    submission: submission && { ...submission, lastError: masked(submission.lastError) },
    execution: execution && {
      ...execution,
      attempts: execution.attempts.map((each) => ({ ...each, detail: masked(each.detail) })),
    },
  }
}

function textsOf({ events, submission, listedArguments, execution }: Call): (string | null | undefined)[] {
  return [
    ...events.map(({ body }) => body),
    submission?.text,
    submission?.lastError,
    listedArguments,
    ...(execution?.attempts.map(({ detail }) => detail) ?? []),
  ]
}

export function maskerFor({ masking }: Pick<Call, 'masking'>, names: KeyNames, key: string): Masker {
  return new Masker(names, new Fingerprints(key, masking?.fingerprints))
}

/** Gives the call itself if nothing in it can need masking. Masking it again changes nothing. */
export function maskedCall(real: Call, names: KeyNames, key: string): Call {
  if (!real.masking && !textsOf(real).some((text) => text && names.mayBeIn(text))) return real
  const masker = maskerFor(real, names, key)
  const listedArguments = real.listedArguments && masker.data(real.listedArguments)
  let call: Call = { ...real, listedArguments }
  // Data goes first, as it teaches the masker the values that the reports may quote.
  for (const keys of [DATA_KEYS, REPORT_KEYS])
    call = {
      ...call,
      events: call.events.map((event) => maskedEvent(event, masker, keys, key)),
      submission: call.submission && maskedSubmission(call.submission, masker, keys, key),
    }
  call = withMaskedExcerpts(call, masker)

  const { listedSeal = null, realArguments = null } = real.masking ?? {}
  const masking = {
    fingerprints: masker.fingerprints.all.slice(0, MOST_FINGERPRINTS),
    listedSeal:
      listedSeal ?? (listedArguments === real.listedArguments ? null : sealOf(key, real.listedArguments as string)),
    realArguments:
      realArguments ?? (call.execution && argumentsOf(call) !== argumentsOf(real) ? argumentsOf(real) : null),
  }
  return masking.fingerprints.length > 0 || masking.listedSeal || masking.realArguments ? { ...call, masking } : call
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
