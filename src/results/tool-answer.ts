// What a tool gives, in a handler's answer or by its call's key, as the platform must get it.
import { attempt, decodeBody, parseJson, TooDeep, Unreadable } from '../support/json/parse.ts'
import { isEmptyObject } from '../support/json/values.ts'

export const OUTCOME_HEADER = 'toolhook-outcome'

export interface ToolAnswer {
  /** Null for an empty result. */
  readonly resultJson: string | null
  readonly failure: string | null
  /** Whether the body was text that is not JSON. */
  readonly isText: boolean
}

export function isMarkedFailed(outcome: string | undefined): boolean {
  return outcome?.trim().toLowerCase() === 'failed'
}

/**
 * The platform records an empty resultJson as FAILED, so anything but a non-empty object is wrapped in one.
 * Throws `Unreadable` for bytes that are not UTF-8, and for JSON that nests too deeply.
 */
export function readToolAnswer(bytes: Buffer, outcome: string | undefined): ToolAnswer {
  const failure = isMarkedFailed(outcome) ? 'the tool reported a failure' : null
  const written = decodeBody(bytes)
  const text = written.trim()
  if (text === '') return { resultJson: failure ? null : '{"result":null}', failure, isText: false }
  const parsed = attempt(() => parseJson(text))
  if (parsed instanceof Unreadable) {
    if (parsed instanceof TooDeep) throw parsed
    return { resultJson: JSON.stringify({ result: written }), failure, isText: true }
  }
  return {
    resultJson: text.startsWith('{') && !isEmptyObject(text) ? text : `{"result":${text}}`,
    failure,
    isText: false,
  }
}
