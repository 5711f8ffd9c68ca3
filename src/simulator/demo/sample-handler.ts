import { setTimeout as sleep } from 'node:timers/promises'
import type { CallView } from '../../calls/schemas.ts'
import { MINUTE } from '../../support/units.ts'
import { createVerifier } from '../../webhooks/verify.ts'
import type { Responder } from '../loopback-server.ts'
import { happens } from './chance.ts'
import { CLIENT_TOOLS, durationOf } from './tools.ts'

/** What a team would write for TOOL_HANDLERS: it checks that toolhook is calling, runs the tool, and answers. */
export function sampleHandler(outboundSecret: string): Responder {
  const faultInSignature = createVerifier('standard', [outboundSecret], [], 5 * MINUTE)
  return async ({ headers, text, receivedAt }) => {
    if (faultInSignature(headers, Buffer.from(text), receivedAt)) return { status: 401 }
    const { call }: { call: CallView } = JSON.parse(text)
    const tool = CLIENT_TOOLS.find(({ name }) => name === call.toolName)
    if (!tool) return { status: 404 }
    await sleep(durationOf(tool))
    if (happens(tool.failureRate)) return { status: 500, body: { message: tool.failure } }
    return { status: 200, body: tool.makeResult() }
  }
}
