import type { VNode } from 'preact'
import type { Tone } from '../text/terms.ts'
import { Badge } from '../ui/badges.tsx'
import { Disclosure } from '../ui/disclosure.tsx'
import { Card } from '../ui/layout.tsx'
import type { Endpoint, Message, Schema } from './openapi.ts'
import { Prose } from './prose.tsx'
import { Field, Fields } from './schema-view.tsx'

const METHOD_TONES: Record<string, Tone> = { GET: 'busy', POST: 'good', DELETE: 'bad' }

/** OpenAPI requires a description of each answer, so the generator fills this in. */
const UNDESCRIBED = 'Default Response'

export function Method({ method }: { method: string }): VNode {
  return <span class={`method ${METHOD_TONES[method] ?? 'quiet'}`}>{method}</span>
}

function schemaOf(message?: Message): Schema | undefined {
  return Object.values(message?.content ?? {})[0]?.schema
}

export function EndpointView({ endpoint }: { endpoint: Endpoint }): VNode {
  const { id, method, path, summary, description, needsToken, parameters = [], responses = {} } = endpoint
  const body = schemaOf(endpoint.requestBody)
  return (
    <article id={id} class="endpoint">
      <h3>{summary ?? path}</h3>
      <div class="command">
        <span class="with-flags">
          <Method method={method} />
          <code>{path}</code>
        </span>
        {needsToken && <Badge label="Token" tone="quiet" />}
      </div>
      <Prose text={description} />
      {parameters.length > 0 && (
        <Card title="Parameters">
          {parameters.map(({ name, in: place, required, description, schema }) => (
            <Field
              key={name}
              name={name}
              schema={{ description, ...schema }}
              notes={required ? [place] : [place, 'optional']}
            />
          ))}
        </Card>
      )}
      {body && (
        <Card title="Request body">
          <Fields schema={body} />
        </Card>
      )}
      <Card title="Answers">
        {Object.entries(responses).map(([status, message]) => (
          <Answer key={status} status={status} message={message} />
        ))}
      </Card>
    </article>
  )
}

function Answer({ status, message }: { status: string; message: Message }): VNode {
  const schema = schemaOf(message)
  const heading = (
    <>
      <Badge label={status} tone={status.startsWith('2') ? 'good' : 'bad'} />
      <Prose text={message.description === UNDESCRIBED ? 'Success' : message.description} />
    </>
  )
  if (!schema) return <div class="bare-answer">{heading}</div>
  return (
    <Disclosure summary={heading}>
      <Fields schema={{ ...schema, description: undefined }} />
    </Disclosure>
  )
}
