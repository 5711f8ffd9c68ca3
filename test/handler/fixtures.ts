import { once } from 'node:events'
import { createServer } from 'node:http'
import { Webhook } from 'standardwebhooks'
import { createHandler, defineTool } from '../../src/handler/index.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'

export const SECRET = CREDENTIALS.OUTBOUND_SECRET
export const OTHER_SECRET = `whsec_${btoa('a secret that toolhook lacks')}`
export const CALLBACK = { path: '/v1/calls/key_1/result', token: 'callback-token' }

export const toolOf = (name, run, parameters = { type: 'object' }) =>
  defineTool({ name, description: name, parameters, run })

/** `args` may be JSON text. */
export function bodyOf(toolName, args: object | string = {}) {
  const argumentsJson = typeof args === 'string' ? args : JSON.stringify(args)
  const call = `{"key": "key_1", "toolName": "${toolName}", "argumentsJson": ${argumentsJson}}`
  return `{"call": ${call}, "callback": ${JSON.stringify(CALLBACK)}}`
}

/** By the specification's own library. */
export function signatureOf(body, { secret = SECRET, at = new Date() } = {}) {
  return {
    'webhook-id': 'msg_1',
    'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign('msg_1', at, body),
  }
}

export async function post(handler, body, headers = signatureOf(body), init = {}) {
  const request = new Request('http://127.0.0.1/', { method: 'POST', body, headers, duplex: 'half', ...init })
  const response = await handler.fetch(request)
  const text = await response.text()
  const failed = response.headers.get('toolhook-outcome') === 'failed'
  return { status: response.status, failed, text, body: text && JSON.parse(text) }
}

/** What `run` gets under these parameters, or else what the model is told. */
export async function parsed(parameters, args) {
  const { body, failed } = await post(
    createHandler({ secret: SECRET, tools: [toolOf('echo', (given) => given, parameters)] }),
    bodyOf('echo', args),
  )
  return failed ? body.error.replace('The tool did not run, as its arguments are not valid. ', '') : body
}

export async function listen(t, listener, port = 0) {
  const server = createServer(listener).listen(port, '127.0.0.1')
  await once(server, 'listening')
  t.teardown(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}
