import type { TObject } from '@sinclair/typebox'
import {
  type SchemaOptions,
  type TInteger,
  type TLiteral,
  type TNull,
  type TRecord,
  type TSchema,
  type TString,
  type TUnion,
  type TUnknown,
  Type,
} from '@sinclair/typebox'

/** Typed as a union of one literal with several values: Fastify's type provider reads a list of them as `never`. */
export type OneOf<Value extends string> = TUnion<[TLiteral<Value>]>

export function OneOf<const Value extends string>(values: readonly Value[], options?: SchemaOptions): OneOf<Value> {
  return Type.Union(
    values.map((value) => Type.Literal(value)),
    options,
  ) as OneOf<Value>
}

export function Nullable<Schema extends TSchema>(schema: Schema, options?: SchemaOptions): TUnion<[Schema, TNull]> {
  return Type.Union([schema, Type.Null()], options)
}

/** An object with a count under each of `names`. */
export function Counts<Name extends string>(names: readonly Name[]): TObject<Record<Name, TInteger>> {
  return Type.Object(Object.fromEntries(names.map((name) => [name, Type.Integer()])) as Record<Name, TInteger>)
}

export const Time = Type.String({ format: 'date-time' })

/** It declares no property, so checking one does not walk through the user's data. */
export const JsonObject = Type.Object({}, { additionalProperties: true }) as TSchema as TRecord<TString, TUnknown>
