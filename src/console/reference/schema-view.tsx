import { Fragment, type VNode } from 'preact'
import { Disclosure } from '../ui/disclosure.tsx'
import type { Schema } from './openapi.ts'
import { Prose } from './prose.tsx'

function alternativesOf(schema: Schema): Schema[] {
  return schema.anyOf?.flatMap(alternativesOf) ?? [schema]
}

function valuesOf(schema: Schema): unknown[] {
  return alternativesOf(schema.items ?? schema).flatMap((each) => each.enum ?? ('const' in each ? [each.const] : []))
}

function typeOf(schema: Schema): string {
  const names = alternativesOf(schema).flatMap(({ type, items, format }) =>
    items ? `array of ${typeOf(items)}` : (format ?? type ?? 'any JSON'),
  )
  return [...new Set(names)].join(' or ')
}

/** The objects that a schema may hold, inside any arrays and alternatives. */
function objectsIn(schema: Schema): Schema[] {
  return alternativesOf(schema)
    .flatMap((each) => (each.items ? objectsIn(each.items) : each))
    .filter(({ properties = {} }) => Object.keys(properties).length > 0)
}

export function Fields({ schema }: { schema: Schema }): VNode {
  const objects = objectsIn(schema)
  if (objects.length === 0) return <Field schema={schema} notes={[]} />
  return (
    <>
      {objects.map(({ properties = {}, required = [] }, index) => (
        <Fragment key={index}>
          {objects.length > 1 && <p class="field muted">{index === 0 ? 'Either' : 'Or'}</p>}
          {Object.entries(properties).map(([name, field]) => (
            <Field key={name} name={name} schema={field} notes={required.includes(name) ? [] : ['optional']} />
          ))}
        </Fragment>
      ))}
    </>
  )
}

interface FieldProps {
  name?: string
  schema: Schema
  notes: string[]
}

export function Field({ name, schema, notes }: FieldProps): VNode {
  const values = valuesOf(schema).map(String)
  const facts = [typeOf(schema), ...notes]
  if (schema.default !== undefined) facts.push(`default ${schema.default}`)
  if (schema.maximum !== undefined) facts.push(`at most ${schema.maximum}`)
  return (
    <div class="field">
      <p>
        {name && <code class="field-name">{name}</code>}
        <span class="muted">{facts.join(' · ')}</span>
      </p>
      <Prose text={schema.description} />
      {values.length > 0 && (
        <p class="values">
          {values.map((value) => (
            <code key={value}>{value}</code>
          ))}
        </p>
      )}
      {objectsIn(schema).length > 0 && (
        <Disclosure summary="Fields">
          <Fields schema={schema} />
        </Disclosure>
      )}
    </div>
  )
}
