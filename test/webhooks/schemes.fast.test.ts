import { createHmac } from 'node:crypto'
import { Webhook } from 'standardwebhooks'
import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { refused } from '../server/refused.ts'

const [NEW, OLD, WRONG] = ['new', 'old', 'wrong'].map((age) => `whsec_${btoa(`the ${age} secret of a subscription`)}`)
const secondsFromNow = (seconds) => Math.floor(Date.now() / 1000) + seconds

/** Each case is a function from a fresh body to its headers. */
async function receiverFor(t, settings) {
  const service = await during(t, startInProcess({ ...settings, WEBHOOK_SECRET: `${NEW}, ${OLD}` }))
  const post = (body, headers) => service.api.send('POST', '/webhooks', body, headers)
  const send = (sign) => {
    const body = JSON.stringify(started(serverCall({ argumentsJson: { city: 'Zürich 🏔' } })), null, 1)
    return post(body, sign(body))
  }
  return {
    service,
    post,
    accepts: (name, sign) =>
      t.test(`accepts ${name}`, async (t) => t.equal((await send(sign)).body.outcome, 'recorded')),
    refuses: (name, cause, sign) =>
      t.test(`refuses ${name}`, async (t) => {
        const before = await service.api.stats()
        refused(t, await send(sign), 401, 'invalid_signature', cause)
        t.has(await service.api.stats(), { total: before.total, quarantined: 0 }, 'nothing is stored')
      }),
  }
}

function standard(body, { secrets = [NEW], skew = 0, prefix = 'webhook' } = {}) {
  const timestamp = secondsFromNow(skew)
  const signatures = secrets.map((secret) => new Webhook(secret).sign('msg_1', new Date(timestamp * 1000), body))
  return {
    [`${prefix}-id`]: 'msg_1',
    [`${prefix}-timestamp`]: String(timestamp),
    [`${prefix}-signature`]: signatures.join(' '),
  }
}

testOnBothStores(t, 'the standard scheme', async (t, store) => {
  const { service, post, accepts, refuses } = await receiverFor(t, store.fleeting())

  t.test('the log names the signature-like headers of a refused delivery, without their values', async (t) => {
    await post('{}', { 'x-acme-signature': 'a-private-digest', 'x-request-id': '1' })
    const line = await until('the refusal is logged', () => service.logs.find((line) => line.signatureHeaders))
    t.strictSame(line.signatureHeaders, ['x-acme-signature'])
    t.notMatch(service.output, 'a-private-digest')
  })
  t.test('the signature is checked before the body is parsed', async (t) => {
    refused(t, await post('{', standard('{', { secrets: [WRONG] })), 401, 'invalid_signature')
  })

  accepts('the new secret', (body) => standard(body))
  accepts('the old secret', (body) => standard(body, { secrets: [OLD] }))
  accepts('one match among several', (body) => standard(body, { secrets: [WRONG, OLD, WRONG] }))
  accepts('the whole text of the secret as the key', (body) => standard(body, { secrets: [btoa(OLD)] }))
  accepts('svix- headers', (body) => standard(body, { prefix: 'svix' }))
  accepts('a time just under 5 minutes ago', (body) => standard(body, { skew: -280 }))
  accepts('a time just under 5 minutes ahead', (body) => standard(body, { skew: 295 }))

  refuses('no signature', /webhook-signature/, () => ({}))
  refuses('another secret', /WEBHOOK_SECRET/, (body) => standard(body, { secrets: [WRONG] }))
  refuses('the same JSON in other bytes', /no signature matches/, (body) => standard(`${body} `))
  refuses('another id', /no signature matches/, (body) => ({ ...standard(body), 'webhook-id': 'msg_2' }))
  refuses('a renewed timestamp', /no signature matches/, (body) => ({
    ...standard(body, { skew: -100 }),
    'webhook-timestamp': String(secondsFromNow(0)),
  }))
  refuses('an old time', /WEBHOOK_TOLERANCE/, (body) => standard(body, { skew: -305 }))
  refuses('a future time', /WEBHOOK_TOLERANCE/, (body) => standard(body, { skew: 320 }))
  refuses('a time in words', /timestamp/, (body) => ({ ...standard(body), 'webhook-timestamp': 'now' }))
  refuses('an empty digest', /no signature matches/, (body) => ({ ...standard(body), 'webhook-signature': 'v1,' }))
  refuses('another version', /no signature matches/, (body) => {
    const headers = standard(body)
    return { ...headers, 'webhook-signature': headers['webhook-signature'].replace('v1,', 'v2,') }
  })
  refuses('the secret as a token', /webhook-signature/, () => ({ authorization: `Bearer ${NEW}` }))
})

testOnBothStores(t, 'the hmac scheme', async (t, store) => {
  const { accepts, refuses } = await receiverFor(t, {
    ...store.fleeting(),
    WEBHOOK_SCHEME: 'hmac',
    WEBHOOK_SIGNATURE_HEADER: 'X-Signature, x-signature-2',
  })
  const mac = (secret, text, encoding = 'hex') => createHmac('sha256', secret).update(text).digest(encoding)
  const signed = (value) => ({ 'x-signature': value })
  const timed = (body, time, separator = '.') => signed(`t=${time},v1=${mac(NEW, time + separator + body)}`)

  accepts('bare hex, as Convoy sends', (body) => signed(mac(NEW, body)))
  accepts('upper-case hex', (body) => signed(mac(NEW, body).toUpperCase()))
  accepts('bare base64, as Hookdeck sends', (body) => signed(mac(NEW, body, 'base64')))
  accepts('a list after v0=, as Outpost sends', (body) => signed(`v0=${mac(WRONG, body)},${mac(OLD, body)}`))
  accepts('sha256=', (body) => signed(`sha256=${mac(NEW, body)}`))
  accepts('labelled base64, after a space', (body) => signed(`v0=nonsense, v1=${mac(NEW, body, 'base64')}`))
  accepts('a signed time', (body) => timed(body, secondsFromNow(-60)))
  accepts('a match in the second header', (body) => ({ ...signed(mac(WRONG, body)), 'x-signature-2': mac(OLD, body) }))

  refuses('no signature', /x-signature or x-signature-2/, () => ({}))
  refuses('a header that is not configured', /is required/, (body) => ({ 'x-other-signature': mac(NEW, body) }))
  refuses('another secret', /WEBHOOK_SECRET/, (body) => signed(mac(WRONG, body)))
  refuses('a key without its whsec_', /no signature matches/, (body) => signed(mac(NEW.slice(6), body)))
  refuses('half a digest', /no signature matches/, (body) => signed(mac(NEW, body).slice(0, 32)))
  refuses('an old time', /WEBHOOK_TOLERANCE/, (body) => timed(body, secondsFromNow(-305)))
  refuses('a future time', /WEBHOOK_TOLERANCE/, (body) => timed(body, secondsFromNow(320)))
  refuses('an unsigned time', /no signature matches/, (body) => signed(`t=${secondsFromNow(0)},v1=${mac(NEW, body)}`))
  refuses("Convoy's advanced signature", /no signature matches/, (body) => timed(body, secondsFromNow(0), ','))
})

testOnBothStores(t, 'the token scheme', async (t, store) => {
  const { accepts, refuses } = await receiverFor(t, { ...store.fleeting(), WEBHOOK_SCHEME: 'token' })
  const sending = (authorization) => () => ({ authorization })

  accepts('a bearer token', sending(`Bearer ${NEW}`))
  accepts('the old secret, in lower case', sending(`bearer ${OLD}`))
  accepts('a Basic password', sending(`Basic ${btoa(`anyone:${NEW}`)}`))
  accepts('a Basic password with no user', sending(`Basic ${btoa(`:${OLD}`)}`))

  refuses('no header', /Authorization/, () => ({}))
  refuses('another token', /WEBHOOK_SECRET/, sending(`Bearer ${WRONG}`))
  refuses('the start of the token', /WEBHOOK_SECRET/, sending(`Bearer ${NEW.slice(0, -1)}`))
  refuses('the secret as a Basic user', /Basic password/, sending(`Basic ${btoa(`${NEW}:`)}`))
})

t.test('WEBHOOK_TOLERANCE', async (t) => {
  const { accepts, refuses } = await receiverFor(t, { WEBHOOK_TOLERANCE: '1h' })
  accepts('a time within it', (body) => standard(body, { skew: -3500 }))
  refuses('a time past it', /WEBHOOK_TOLERANCE/, (body) => standard(body, { skew: -3605 }))
})
