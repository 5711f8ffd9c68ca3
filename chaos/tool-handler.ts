import { setTimeout as sleep } from 'node:timers/promises'
import type { CallView } from '../src/calls/schemas.ts'
import { type LoopbackServer, serveOnLoopback } from '../src/simulator/loopback-server.ts'

export const HANDLED_TOOL = 'run_query'
/** Long enough for kills to land in mid-request. */
export const TOOL_DURATION_MS = 150

export interface ToolRun {
  serial: unknown
  replica: string
  startedAt: number
}

export interface ToolHandler extends LoopbackServer {
  runs: ToolRun[]
}

/** Each replica calls it at a path of its own name, so that a run can be traced to the replica that made it. */
export async function startToolHandler(): Promise<ToolHandler> {
  const runs: ToolRun[] = []
  const server = await serveOnLoopback(async ({ path, text, receivedAt }) => {
    const { call }: { call: CallView } = JSON.parse(text)
    const { serial } = call.argumentsJson
    runs.push({ serial, replica: path.slice(1), startedAt: receivedAt })
    await sleep(TOOL_DURATION_MS)
    return { status: 200, body: { serial } }
  })
  return { ...server, runs }
}
