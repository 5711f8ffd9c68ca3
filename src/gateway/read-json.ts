import type { IncomingHttpHeaders } from 'node:http'
import type { Field } from '../platform/protobuf-json.ts'
import type { Parsed } from '../support/json/parse.ts'
import { attempt, decodeBody, parseJson, Unreadable } from '../support/json/parse.ts'
import { isRecord } from '../support/json/values.ts'
import { decompressed } from '../support/outgoing/decompress.ts'

/** A look into a body that is passed on as it came. Undefined if it is no JSON, or not what `read` expects. */
export async function readJson<Value>(
  headers: IncomingHttpHeaders,
  body: Buffer,
  maxBytes: number,
  read: (parsed: Parsed) => Value,
): Promise<Value | undefined> {
  const plain = await decompressed({ status: 200, headers, body }, maxBytes)
  const value = attempt(() => read(parseJson(decodeBody(plain.body))))
  return value instanceof Unreadable ? undefined : value
}

export function textField(field: Field): (parsed: Parsed) => string | undefined {
  return ({ value }) => {
    const text = isRecord(value) && field.valueIn(value)
    return text && typeof text === 'string' ? text : undefined
  }
}
