import swagger from '@fastify/swagger'
import { VERSION } from '../support/version.ts'
import type { Server } from './create-server.ts'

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
        description: "Receives an agent platform's tool-call events, tracks each call, and forwards its result.",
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
