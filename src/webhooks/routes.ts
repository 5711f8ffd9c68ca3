import type { IncomingHttpHeaders } from 'node:http'
import { Type } from '@sinclair/typebox'
import type { onRequestHookHandler } from 'fastify'
import type { Logger } from 'pino'
import { ToolCallCompletedEvent, ToolCallStartedEvent } from '../platform/schemas.ts'
import type { Problems } from '../problems/problems.ts'
import type { StoreProbe } from '../problems/store-probe.ts'
import { errors } from '../server/responses.ts'
import type { Routes } from '../server/route-schema.ts'
import { Bytes, routeSchema } from '../server/route-schema.ts'
import { ApiError } from '../support/errors.ts'
import { isSignatureHeader } from '../support/signing/secrets.ts'
import { ThrottledLog } from '../support/throttled-log.ts'
import type { Metrics } from '../telemetry/metrics.ts'
import { MAX_BATCH_EVENTS } from './reading/batch.ts'
import type { Receiver } from './receiver.ts'
import { BatchAnswer, DeliveryAnswer } from './schemas.ts'
import type { Verifier } from './verify.ts'

interface Parts {
  readonly verify: Verifier
  readonly receiver: Receiver
  readonly metrics: Metrics
  readonly problems: Problems
  readonly storeProbe: StoreProbe
  readonly log: Logger
}

const Event = Type.Object({
  eventType: Type.Optional(Type.String()),
  eventId: Type.Optional(Type.String()),
  timestamp: Type.Optional(Type.String()),
  context: Type.Optional(
    Type.Partial(Type.Object({ conversationKey: Type.String(), runId: Type.String(), userId: Type.String() })),
  ),
  payload: Type.Union([ToolCallStartedEvent, ToolCallCompletedEvent]),
})
const Events = Type.Array(Event, { maxItems: MAX_BATCH_EVENTS })

const schema = routeSchema({
  operationId: 'receiveDelivery',
  tags: ['Receiving'],
  summary: 'Receive an event, or a batch of them',
  description:
    'Signed under WEBHOOK_SCHEME. A 200 means that the event is stored and survives a crash. ' +
    'The envelope shown is the default reading; the ENVELOPE_ settings name any other.',
  security: [],
  body: Bytes(Type.Union([Event, Events, Type.Object({ events: Events })])),
  response: {
    200: Type.Union([DeliveryAnswer, BatchAnswer]),
    ...errors(
      'invalid_event',
      'invalid_signature',
      'body_too_large',
      'unsupported_encoding',
      'store_unavailable',
      'overloaded',
    ),
  },
})

const checkSchema = routeSchema({
  operationId: 'checkWebhookUrl',
  tags: ['Receiving'],
  summary: 'Answer a sender that checks the URL first',
  security: [],
  response: { 200: Type.Object({ message: Type.String() }) },
})

/** The reason may quote the delivery, so it stays out of the log. */
const QUARANTINE_NOTICE = 'quarantined a delivery; GET /v1/quarantine has the reason'

/** Anyone can send these names, so only so much of them is shown. */
const MAX_HEADER_NAMES_LENGTH = 300

function refusalAdvice(fault: string, signatureHeaders: readonly string[]): string {
  const names = signatureHeaders.join(', ').slice(0, MAX_HEADER_NAMES_LENGTH) || 'none'
  return (
    `A delivery got 401: ${fault}. Its signature-like headers: ${names}. ` +
    "Check WEBHOOK_SECRET, WEBHOOK_SCHEME and WEBHOOK_SIGNATURE_HEADER against the subscription's."
  )
}

export const webhookRoutes: Routes<Parts> = async (
  server,
  { verify, receiver, metrics, problems, storeProbe, log },
) => {
  const complaints = new ThrottledLog(log, 'warn')

  server.addHook('onError', (_request, _reply, error, done) => {
    const code = error instanceof ApiError ? error.code : 'internal_error'
    metrics.countDelivery(code)
    if (code === 'invalid_event') complaints.write(QUARANTINE_NOTICE)
    if (code === 'store_unavailable' || code === 'overloaded')
      complaints.write('answered deliveries with 503', { code })
    if (error instanceof ApiError && code === 'store_unavailable') storeProbe.noteRefusal(error)
    done()
  })

  const refusalOf = (headers: IncomingHttpHeaders, body: Buffer | undefined, now: number): ApiError | undefined => {
    const fault = verify(headers, body, now)
    if (!fault) return undefined
    const signatureHeaders = Object.keys(headers).filter(isSignatureHeader)
    complaints.write('refused a delivery', { reason: fault, signatureHeaders })
    problems.note('deliveries_refused', refusalAdvice(fault, signatureHeaders))
    return new ApiError('invalid_signature', fault)
  }

  // No room is kept for the rest of a body that no signature could match.
  const onRequest: onRequestHookHandler = ({ raw }, _reply, done) =>
    done(raw.complete ? undefined : refusalOf(raw.headers, undefined, Date.now()))

  server.get('/webhooks', { schema: checkSchema }, () => ({ message: 'POST signed events here' }))

  server.post('/webhooks', { schema, config: { room: 'deliveries' }, onRequest }, async (request) => {
    const { headers } = request.raw
    const delivery = { bytes: request.body, headers, receivedAt: Date.now(), batch: null }
    const refusal = refusalOf(headers, delivery.bytes, delivery.receivedAt)
    if (refusal) throw refusal
    const answer = await receiver.receive(delivery)
    for (const { outcome } of 'outcomes' in answer ? answer.outcomes : [answer]) {
      metrics.countDelivery(outcome)
      if (outcome === 'quarantined') complaints.write(QUARANTINE_NOTICE)
    }
    metrics.timeIngest(performance.now() - request.lastByteAt)
    return answer
  })
}
