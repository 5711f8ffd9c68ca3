import swagger from '@fastify/swagger'
import { VERSION } from '../support/version.ts'
import type { Server } from './create-server.ts'

const INTRODUCTION = `Receives an agent platform's tool-call events, tracks each call, and forwards its result.

Send a token as \`Authorization: Bearer\` or as \`X-API-Key\`. \`API_TOKEN\` opens every route of toolhook's own. One of
\`OPERATOR_TOKENS\` reads, decides, retries, dismisses and replays, and \`API_READ_TOKEN\` only reads.

Every error is \`{"error": {"code", "message"}}\`. Each route lists its codes, with their meanings.`

/** A schema's `expected` words its error message, and is no keyword of JSON Schema. */
function withoutWording(document: object): object {
  return JSON.parse(JSON.stringify(document), (key, value) =>
    key === 'expected' && typeof value === 'string' ? undefined : value,
  )
}

/** Collects the schemas of the routes that are added after it. */
export async function describeApi(server: Server): Promise<void> {
  await server.register(swagger, {
    transformObject: (document) => withoutWording('openapiObject' in document ? document.openapiObject : {}),
    openapi: {
      openapi: '3.1.0',
      info: {
        title: 'toolhook',
        version: VERSION,
        description: INTRODUCTION,
        license: { name: 'MIT', identifier: 'MIT' },
      },
      components: {
        securitySchemes: {
          bearer: { type: 'http', scheme: 'bearer' },
          apiKey: { type: 'apiKey', in: 'header', name: 'X-API-Key' },
        },
      },
      security: [{ bearer: [] }, { apiKey: [] }],
    },
  })
}
