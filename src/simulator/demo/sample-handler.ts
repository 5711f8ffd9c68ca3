import { setTimeout as sleep } from 'node:timers/promises'
import type { CallView } from '../../calls/schemas.ts'
import { MINUTE } from '../../support/units.ts'
import { createVerifier } from '../../webhooks/verify.ts'
import { exchange } from '../exchange.ts'
import type { Responder } from '../loopback-server.ts'
import { happens } from './chance.ts'
import type { Tool } from './tools.ts'
import { CLIENT_TOOLS, durationOf, EXPORT_INVOICES } from './tools.ts'

interface Callback {
  path: string
  token: string
}

/** The demo may have stopped by then. */
function callBackLater(tool: Tool, toolhookUrl: string, { path, token }: Callback): void {
  const request = {
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(tool.makeResult()),
    timeoutMs: MINUTE,
  }
  setTimeout(() => exchange(toolhookUrl + path, request).catch(() => {}), durationOf(tool)).unref()
}

/** What a team would write for TOOLS_FILE: it checks that toolhook is calling, runs the tool, and answers. */
export function sampleHandler(outboundSecret: string, toolhookUrl: () => string): Responder {
  const faultInSignature = createVerifier('standard', [outboundSecret], [], 5 * MINUTE)
  return async ({ headers, text, receivedAt }) => {
    if (faultInSignature(headers, Buffer.from(text), receivedAt)) return { status: 401 }
    const { call, callback }: { call: CallView; callback: Callback } = JSON.parse(text)
    const tool = CLIENT_TOOLS.find(({ name }) => name === call.toolName)
    if (!tool) return { status: 404 }
    if (tool === EXPORT_INVOICES) {
      callBackLater(tool, toolhookUrl(), callback)
      return { status: 202 }
    }
    await sleep(durationOf(tool))
    if (happens(tool.failureRate)) return { status: 500, body: { message: tool.failure } }
    return { status: 200, body: tool.makeResult() }
  }
}
