import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http'

export interface Outgoing {
  method?: string
  headers?: Record<string, string>
  body?: string | Buffer | undefined
  timeoutMs: number
}

export interface Answer<Body = unknown> {
  status: number
  headers: IncomingHttpHeaders
  text: string
  /** Undefined unless the answer is JSON. */
  body: Body
}

/** One request and its whole answer. It uses node:http because fetch costs several times the CPU under load. */
export async function exchange<Body>(url: string, outgoing: Outgoing): Promise<Answer<Body>> {
  const { method = 'POST', headers, body, timeoutMs } = outgoing
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const sent = request(url, { method, headers, timeout: timeoutMs }, resolve)
    sent.on('timeout', () => sent.destroy(new Error(`${url} was silent for ${timeoutMs} ms`)))
    sent.on('error', reject).end(body)
  })
  let text = ''
  for await (const chunk of response.setEncoding('utf8')) text += chunk
  return answerOf(response.statusCode ?? 0, response.headers, text)
}

export function answerOf<Body>(status: number, headers: IncomingHttpHeaders, text: string): Answer<Body> {
  const isJson = text !== '' && /[/+]json\b/.test(headers['content-type'] ?? '')
  return { status, headers, text, body: isJson ? JSON.parse(text) : undefined }
}
