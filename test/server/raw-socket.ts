import { connect, type Socket } from 'node:net'
import type { Test } from 'tap'
import { standardHeaders, standardKey } from '../../src/support/signing/standard-webhooks.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'

type Headers = Record<string, string | number>

function head(line: string, headers: Headers): string {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`)
  return `${line} HTTP/1.1\r\nhost: toolhook\r\n${lines.join('')}\r\n`
}

export function apiHead(line: string, headers: Headers = {}): string {
  return head(line, { 'x-api-key': CREDENTIALS.API_TOKEN, ...headers })
}

/** Its signature is that of `signed`. For any other body, only the whole of that shows it to be false. */
export function deliveryHead(headers: Headers, signed = ''): string {
  const signature = standardHeaders([standardKey(CREDENTIALS.WEBHOOK_SECRET)], 'msg_raw', signed)
  return head('POST /webhooks', { ...signature, ...headers })
}

/** A connection that has written `text`, and reads nothing until it is asked to. */
export async function sendRaw(t: Test, url: string, text: string): Promise<Socket> {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {})
  t.teardown(() => socket.destroy())
  await new Promise((written) => socket.write(text, written))
  return socket
}

/** The status of the next answer. It leaves the rest unread. */
export function statusOn(socket: Socket): Promise<number> {
  return new Promise((resolve, reject) => {
    socket.once('close', () => reject(new Error('the connection closed without an answer')))
    socket.once('data', (bytes) => {
      socket.pause()
      resolve(Number(String(bytes).split(' ')[1]))
    })
    socket.resume()
  })
}
