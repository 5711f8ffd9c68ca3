import { TypeCompiler } from '@sinclair/typebox/compiler'
import type { Subject } from '../lifecycle/call.ts'
import type { Result } from '../lifecycle/submission.ts'
import type { ExpectedStatus } from '../lifecycle/vocabulary.ts'
import { userIn } from '../platform/client.ts'
import { camelCase, fieldReader } from '../platform/protobuf-json.ts'
import { ClientToolResult, SubmitResultsRequest } from '../platform/schemas.ts'
import { ApiError } from '../support/errors.ts'
import { attempt, decodeBody, parseJson, Unreadable } from '../support/json/parse.ts'
import { childrenOf } from '../support/json/scan.ts'
import { isEmptyObject, isRecord, type JsonRecord, objectText } from '../support/json/values.ts'
import { explain } from '../support/schema/explain.ts'
import { MIB } from '../support/units.ts'

export interface SubmittedResult {
  readonly subject: Subject
  readonly result: Result
}

/** Each result stores a copy of them, to be sent again by itself. */
const MAX_OTHER_FIELDS_LENGTH = 16 * 1024
const MAX_COPIED_LENGTH = 10 * MIB
/** A call, its job, and their entries in the indexes. */
const BYTES_PER_RESULT = 1024

const readRequestFields = fieldReader(SubmitResultsRequest)
const readResultFields = fieldReader(ClientToolResult)
const requestCheck = TypeCompiler.Compile(SubmitResultsRequest)

/** An object's members under their camelCase names. The values stay as they were written. */
function camelCased(text: string): Map<string, string> {
  const members = new Map<string, string>()
  for (const [key, json] of childrenOf(text))
    if (json !== 'null' || !members.has(camelCase(key))) members.set(camelCase(key), json)
  return members
}

function isToolCall(sent: unknown): boolean {
  if (!isRecord(sent)) return false
  const { toolCallId, toolName } = readResultFields(sent) as JsonRecord
  return Boolean((sent.id && !toolCallId) || (sent.name && !toolName))
}

function validated(value: unknown): SubmitResultsRequest {
  const request = readRequestFields(value)
  if (isRecord(request) && Array.isArray(request.results)) {
    const copied = request.results.findIndex(isToolCall)
    if (copied !== -1)
      throw new Unreadable(`results[${copied}] is a ToolCall: copy its id and name into toolCallId and toolName`)
    request.results = request.results.map(readResultFields)
  }
  if (!requestCheck.Check(request)) throw new Unreadable(explain(requestCheck, request, 'the body'))
  const ids = request.results.map(({ toolCallId }) => toolCallId)
  const repeated = ids.findIndex((id, n) => ids.indexOf(id) !== n)
  if (repeated !== -1) throw new Unreadable(`results[${repeated}].toolCallId occurs twice in the request`)
  return request
}

function expectedStatusOf(resultJson = 'null'): ExpectedStatus {
  return resultJson === 'null' || isEmptyObject(resultJson) ? 'FAILED' : 'COMPLETED'
}

/** Every result's call stores what the request says only once. */
function copiedLength(results: readonly SubmittedResult[]): number {
  const [{ subject, result }] = results as [SubmittedResult]
  const shared = [subject.conversationKey, subject.runId, subject.userId, result.otherFields, result.onBehalfOf]
  return (results.length - 1) * shared.reduce((sum, text) => sum + (text?.length ?? 0), 0)
}

/** How many bytes the results take beyond those of their request. */
export function growthOf(results: readonly SubmittedResult[]): number {
  return copiedLength(results) + results.length * BYTES_PER_RESULT
}

function read(bytes: Buffer, onBehalfOf: string | null): SubmittedResult[] {
  const { text, value } = parseJson(decodeBody(bytes))
  const { conversationKey, runId, results } = validated(value)
  const fields = camelCased(text)
  const members = childrenOf(fields.get('results') as string).map(([, result]) => camelCased(result))
  for (const known of Object.keys(SubmitResultsRequest.properties)) fields.delete(known)
  const otherFields = objectText(fields).slice(1, -1)
  if (otherFields.length > MAX_OTHER_FIELDS_LENGTH)
    throw new Unreadable(
      `fields other than conversationKey, runId and results may take ${MAX_OTHER_FIELDS_LENGTH} bytes`,
    )

  const userId = userIn(onBehalfOf)
  return results.map(({ toolCallId, toolName }, n) => ({
    subject: { conversationKey, toolCallId, toolName, runId: runId || null, userId },
    result: {
      text: objectText(members[n] as Map<string, string>),
      expectedStatus: expectedStatusOf(members[n]?.get('resultJson')),
      otherFields,
      onBehalfOf,
      handlerFailure: null,
      source: 'client',
      masked: null,
    },
  }))
}

export function readResultsRequest(bytes: Buffer, onBehalfOf: string | null): SubmittedResult[] {
  const results = attempt(() => read(bytes, onBehalfOf))
  if (results instanceof Unreadable) throw new ApiError('invalid_request', results.message)
  if (copiedLength(results) <= MAX_COPIED_LENGTH) return results
  throw new ApiError(
    'invalid_request',
    `each result stores conversationKey, runId, the user and any other fields, and these copies may take ${MAX_COPIED_LENGTH} bytes: send fewer results at once`,
  )
}
