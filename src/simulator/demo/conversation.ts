import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { SEND_MESSAGE_PATH } from '../../platform/wire.ts'
import { MINUTE } from '../../support/units.ts'
import type { SimulatedCall } from '../calls.ts'
import { approvalRequired, type Ending, ended, started } from '../deliveries.ts'
import { exchange } from '../exchange.ts'
import type { Platform } from '../platform.ts'
import type { Sender } from '../sender.ts'
import type { ApprovalDesk, Decision } from './approval-desk.ts'
import { between, happens } from './chance.ts'
import { durationOf, type Tool } from './tools.ts'

const CLIENT_TOOL_TIMEOUT_MS = 5 * MINUTE
const DUPLICATE_RATE = 0.08

/** What the demo's conversations play on. Aborting `signal` ends them all. */
export interface Stage {
  toolhookUrl: string
  sender: Sender
  platform: Platform
  desk: ApprovalDesk
  signal: AbortSignal
}

/** The platform's side of one conversation with the agent. */
export class Conversation {
  readonly key = `support-${randomUUID().slice(0, 8)}`
  readonly stage: Stage
  readonly #userId = `user_${between(1, 40)}`
  #runId = `run_${randomUUID().slice(0, 8)}`
  #callCount = 0

  constructor(stage: Stage) {
    this.stage = stage
  }

  newCall({ name, serverId, makeArguments }: Tool): SimulatedCall {
    const context = { conversationKey: this.key, runId: this.#runId, userId: this.#userId }
    return { ...context, id: `call_${this.#callCount++}`, name, serverId, argumentsJson: makeArguments() }
  }

  async send(delivery: object): Promise<void> {
    const { sender, signal } = this.stage
    await sender.send(delivery, signal)
    if (happens(DUPLICATE_RATE)) await sender.send(delivery, signal)
  }

  /** The team's own client sends the user's message, through toolhook. */
  async sendMessage(): Promise<void> {
    const { toolhookUrl, platform } = this.stage
    const { body } = await exchange<{ runId: string }>(toolhookUrl + SEND_MESSAGE_PATH, {
      headers: { 'x-api-key': platform.apiKey, 'x-on-behalf-of': this.#userId },
      body: JSON.stringify({ conversationKey: this.key }),
      timeoutMs: MINUTE,
    })
    this.#runId = body.runId
  }

  wait(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.stage.signal })
  }

  /** The time that the model takes between two tool calls. */
  think(): Promise<void> {
    return this.wait(between(150, 700))
  }

  async execute(tool: Tool): Promise<Ending> {
    const executionTimeMs = durationOf(tool)
    await this.wait(executionTimeMs)
    return happens(tool.failureRate)
      ? { status: 'FAILED', endReason: tool.failure, executionTimeMs }
      : { status: 'COMPLETED', resultJson: tool.makeResult(), executionTimeMs }
  }

  async useServerTool(tool: Tool): Promise<void> {
    const call = this.newCall(tool)
    await this.send(started(call))
    await this.send(ended(call, await this.execute(tool)))
  }

  /** toolhook does the work here: it hears of the call, runs the handler and submits the result. */
  async useClientTool(tool: Tool, { losesItsStart = false } = {}): Promise<void> {
    const call = this.newCall(tool)
    const startedAt = Date.now()
    const result = this.stage.platform.awaitResult(call)
    if (!losesItsStart) await this.send(started(call))
    const ending = await this.#within(CLIENT_TOOL_TIMEOUT_MS, result)
    this.stage.platform.abandon(call)
    await this.send(ended(call, { status: 'TIMED_OUT', ...ending, executionTimeMs: Date.now() - startedAt }))
  }

  /** A visitor may decide on the approval page. Otherwise `fallback` does, after `afterMs`. */
  async useWithApproval(
    tool: Tool,
    deadlineMs: number,
    fallback: { afterMs: number; decision?: Decision },
  ): Promise<void> {
    const call = this.newCall(tool)
    const visitorsDecision = this.stage.desk.awaitDecision(this.key)
    await this.send(approvalRequired(call, new Date(Date.now() + deadlineMs)))
    const decision = (await this.#within(fallback.afterMs, visitorsDecision)) ?? fallback.decision
    this.stage.desk.withdraw(this.key)
    if (decision === 'approve') await this.send(ended(call, await this.execute(tool)))
    else if (decision === 'deny') await this.send(ended(call, { status: 'CANCELLED', endReason: 'approval denied' }))
    else await this.send(ended(call, { status: 'TIMED_OUT', endReason: 'nobody decided in time' }))
  }

  #within<Value>(ms: number, promise: Promise<Value>): Promise<Value | undefined> {
    return Promise.race([promise, this.wait(ms).then(() => undefined)])
  }
}
