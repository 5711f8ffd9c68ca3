// Which parts of a delivery, or of a ClientToolResult, REDACT applies to.
import { ClientToolResult, ToolCall } from '../platform/schemas.ts'
import type { Span } from '../support/json/scan.ts'
import { endOfValue, skipSpace, textOf, visitChildren } from '../support/json/scan.ts'
import { plainKey } from '../support/masking/keys.ts'
import type { Masker } from '../support/masking/masker.ts'
import type { Edit } from '../support/text-edits.ts'

/** A field that is masked as far as it can be before the call's other texts are known. */
export interface Draft extends Edit {
  readonly written: string
  readonly isReport: boolean
}

const [ARGUMENTS, RESULT, ...REPORTS] = ['argumentsJson', 'resultJson', 'endReason', 'error'].map(plainKey)
const KNOWN = new Set(Object.keys({ ...ToolCall.properties, ...ClientToolResult.properties }).map(plainKey))

/** That is how tools tell the model of a failure. */
function tellsOfError(result: string): boolean {
  if (!result.startsWith('{') || !result.includes('"error"')) return false
  let hasError = false
  visitChildren(result, 0, (key, at) => {
    const end = endOfValue(result, at)
    hasError ||= key === 'error' && !['null', 'false', '""'].includes(result.slice(at, end))
    return end
  })
  return hasError
}

/**
 * `callAt` is where the ToolCall or the ClientToolResult starts. A field that is repeated, or that the envelope has too,
 * is masked each time. The end reason's name is only a guess, so the call's unknown fields count as reports.
 */
export function draftsOf(json: string, callAt: number, masker: Masker, hasFailed: boolean): Draft[] {
  const drafts: Draft[] = []
  const draft = (field: string, span: Span): void => {
    const written = textOf(json, span)
    const isReport = field === RESULT ? hasFailed || tellsOfError(written) : field !== ARGUMENTS
    drafts.push({ span, written, isReport, text: isReport ? masker.draft(written) : masker.data(written) })
  }
  const descend = (start: number): number => {
    if (json[start] !== '{' && json[start] !== '[') return endOfValue(json, start)
    return visitChildren(json, start, (key, at) => {
      const field = plainKey(key)
      const isNamed = field === ARGUMENTS || field === RESULT || REPORTS.includes(field)
      if (!isNamed && (start !== callAt || KNOWN.has(field))) return descend(at)
      const end = endOfValue(json, at)
      if (at <= callAt && callAt < end) return descend(at)
      draft(field, [at, end])
      return end
    })
  }
  descend(skipSpace(json, 0))
  return drafts
}

export function editsOf(drafts: readonly Draft[], masker: Masker): Edit[] {
  return drafts.flatMap(({ span, written, isReport, text: draft }) => {
    const text = isReport ? masker.report(draft) : draft
    return text === written ? [] : [{ span, text }]
  })
}
