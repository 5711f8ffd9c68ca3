import { fileURLToPath } from 'node:url'
import staticFiles from '@fastify/static'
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
  server.get('/docs', { schema: { hide: true } }, ({ url }, reply) =>
    // The page's addresses are relative, so from /docs/ it would find none of its files.
    url.startsWith('/docs/') ? reply.redirect('../docs') : reply.sendFile('docs.html'),
  )
  server.get('/openapi.json', { schema: { hide: true } }, async () => server.swagger())
}
