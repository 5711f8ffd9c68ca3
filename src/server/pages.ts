import { fileURLToPath } from 'node:url'
import staticFiles from '@fastify/static'
import swaggerUi from '@fastify/swagger-ui'
import type { Routes } from './route-schema.ts'

/** The same folder from src/ and from dist/. */
const CONSOLE_DIRECTORY = fileURLToPath(new URL('../../dist/console', import.meta.url))

const SECURITY_HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
}

/** The console and the API's reference. They hold no data, so they need no token. */
export const pageRoutes: Routes<object> = async (server) => {
  server.addHook('onRequest', async (_request, reply) => void reply.headers(SECURITY_HEADERS))
  await server.register(staticFiles, { root: CONSOLE_DIRECTORY })
  // Every address is relative, so that the page and its "Try it out" work behind a path prefix.
  await server.register(swaggerUi, {
    routePrefix: '/docs',
    indexPrefix: '.',
    transformSpecification: (description) => ({ ...description, servers: [{ url: '..' }] }),
    theme: { title: 'API reference · toolhook' },
    uiConfig: { layout: 'BaseLayout' },
  })
  server.get('/openapi.json', { schema: { hide: true } }, async () => ({
    ...server.swagger(),
    servers: [{ url: '.' }],
  }))
}
