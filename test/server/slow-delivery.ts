import { once } from 'node:events'
import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import { standardHeaders, standardKey } from '../../src/support/signing/standard-webhooks.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'

/** Sends half of a signed delivery, once the service has its headers. */
export async function beginDelivery(url: string, delivery: object) {
  const body = JSON.stringify(delivery)
  const half = body.length >> 1
  const signature = standardHeaders([standardKey(CREDENTIALS.WEBHOOK_SECRET)], 'msg_slow', body)
  const headers = { ...signature, 'content-length': body.length, expect: '100-continue' }
  const sending = request(`${url}/webhooks`, { method: 'POST', headers, agent: false })
  const answer = once(sending, 'response').then(async ([response]) => {
    const json = await text(response)
    return { status: response.statusCode, headers: response.headers, text: json, body: JSON.parse(json) }
  })
  await once(sending, 'continue')
  sending.write(body.slice(0, half))
  return {
    answer,
    finish() {
      sending.end(body.slice(half))
      return answer
    },
    async abandon() {
      sending.destroy()
      await answer.catch(() => {})
    },
  }
}
