import { Type } from '@sinclair/typebox'
import type { Logger } from 'pino'
import { bodyOf } from '../http/admission.js'
import type { Server } from '../http/server.js'
import { ToolCallCompletedEvent, ToolCallStartedEvent } from '../platform/schemas.js'
import { Refusal } from '../refusal.js'
import { DeliveryAnswer } from '../schemas/answers.js'
import { isSignatureHeader } from '../signing/secrets.js'
import type { Verifier } from '../signing/verify.js'
import type { Metrics } from '../telemetry/metrics.js'
import { ThrottledLog } from '../throttled-log.js'
import type { Receiver } from '../webhooks/receiver.js'
import { errors } from './describe.js'

interface Parts {
  readonly verify: Verifier
  readonly receiver: Receiver
  readonly metrics: Metrics
  readonly log: Logger
}

const schema = {
  tags: ['Receiving'],
  summary: 'Receive an event',
  description:
    'Signed under WEBHOOK_SCHEME. A 200 means that the event is stored and survives a crash. ' +
    'The envelope shown is the default reading; the ENVELOPE_ settings name any other.',
  security: [],
  body: Type.Object({
    eventType: Type.Optional(Type.String()),
    eventId: Type.Optional(Type.String()),
    timestamp: Type.Optional(Type.String()),
    context: Type.Optional(
      Type.Partial(Type.Object({ conversationKey: Type.String(), runId: Type.String(), userId: Type.String() })),
    ),
    payload: Type.Union([ToolCallStartedEvent, ToolCallCompletedEvent]),
  }),
  response: {
    200: DeliveryAnswer,
    ...errors(
      'invalid_event',
      'invalid_signature',
      'body_too_large',
      'unsupported_encoding',
      'store_unavailable',
      'overloaded',
    ),
  },
}

export function webhookRoutes(server: Server, { verify, receiver, metrics, log }: Parts): void {
  const complaints = new ThrottledLog(log, 'warn')

  server.addHook('onError', (_request, _reply, error, done) => {
    const code = error instanceof Refusal ? error.code : 'internal_error'
    metrics.countDelivery(code)
    // The reason for an invalid event may quote it, so it stays out of the log.
    if (code === 'invalid_event') complaints.write('quarantined a delivery; GET /v1/quarantine has the reason')
    if (code === 'store_unavailable' || code === 'overloaded')
      complaints.write('answered deliveries with 503', { code })
    done()
  })

  server.post('/webhooks', { schema }, async (request) => {
    const { headers } = request.raw
    const delivery = { bytes: bodyOf(request), headers, receivedAt: Date.now() }
    const fault = verify(headers, delivery.bytes, delivery.receivedAt)
    if (fault) {
      const signatureHeaders = Object.keys(headers).filter(isSignatureHeader)
      complaints.write('refused a delivery', { reason: fault, signatureHeaders })
      throw new Refusal('invalid_signature', fault)
    }
    const answer = await receiver.receive(delivery)
    metrics.countDelivery(answer.outcome)
    metrics.timeIngest(performance.now() - request.lastByteAt)
    return answer
  })
}
