import { MINUTE } from '../../support/units.ts'
import { ended, started } from '../deliveries.ts'
import { between, happens } from './chance.ts'
import type { Conversation } from './conversation.ts'
import {
  ADD_LOYALTY_POINTS,
  CHECK_STOCK,
  EXPORT_INVOICES,
  GET_CUSTOMER,
  ISSUE_REFUND,
  LOOKUP_ORDER,
  REFUND_ORDER,
  SEARCH_HELP,
  SEND_EMAIL,
  TRACK_SHIPMENT,
} from './tools.ts'

export type Scene = (conversation: Conversation) => Promise<void>

export async function answerQuestion(conversation: Conversation): Promise<void> {
  for (let searches = between(1, 3); searches > 0; searches--) {
    await conversation.useServerTool(SEARCH_HELP)
    await conversation.think()
  }
}

export async function findOrder(conversation: Conversation): Promise<void> {
  await conversation.useServerTool(GET_CUSTOMER)
  await conversation.think()
  await conversation.useClientTool(LOOKUP_ORDER)
  await conversation.think()
  await Promise.all([conversation.useServerTool(TRACK_SHIPMENT), conversation.useClientTool(CHECK_STOCK)])
  await conversation.think()
  await conversation.useServerTool(SEND_EMAIL)
}

export async function refundOrder(conversation: Conversation): Promise<void> {
  await Promise.all([conversation.useClientTool(LOOKUP_ORDER), conversation.useServerTool(SEARCH_HELP)])
  await conversation.think()
  const fallback = { afterMs: between(20_000, 90_000), decision: happens(0.8) ? 'approve' : 'deny' } as const
  await conversation.useWithApproval(ISSUE_REFUND, between(2, 10) * MINUTE, fallback)
  await conversation.useServerTool(SEND_EMAIL)
}

/** It waits for a visitor to decide in the console. If none does, it expires. */
export async function askForRefund(conversation: Conversation): Promise<void> {
  await conversation.useClientTool(REFUND_ORDER)
  await conversation.useServerTool(SEND_EMAIL)
}

export async function exportInvoices(conversation: Conversation): Promise<void> {
  await conversation.useClientTool(EXPORT_INVOICES)
  await conversation.useServerTool(SEND_EMAIL)
}

export function failToAddPoints(conversation: Conversation): Promise<void> {
  return conversation.useClientTool(ADD_LOYALTY_POINTS)
}

/** toolhook finds the call in the listing. */
export async function loseStart(conversation: Conversation): Promise<void> {
  await conversation.sendMessage()
  await conversation.think()
  await conversation.useClientTool(LOOKUP_ORDER, { losesItsStart: true })
}

export function denyRefund(conversation: Conversation): Promise<void> {
  return conversation.useWithApproval(ISSUE_REFUND, 5 * MINUTE, { afterMs: 1_500, decision: 'deny' })
}

/** The deadline passes well before the call ends, so it shows as overdue. */
export function missApproval(conversation: Conversation): Promise<void> {
  return conversation.useWithApproval(ISSUE_REFUND, 3_000, { afterMs: MINUTE })
}

export async function timeOut(conversation: Conversation): Promise<void> {
  const call = conversation.newCall(TRACK_SHIPMENT)
  const executionTimeMs = 3_000
  await conversation.send(started(call))
  await conversation.wait(executionTimeMs)
  await conversation.send(ended(call, { status: 'TIMED_OUT', endReason: 'the carrier is silent', executionTimeMs }))
  await conversation.useServerTool(TRACK_SHIPMENT)
}

export async function stall(conversation: Conversation): Promise<void> {
  const call = conversation.newCall(SEND_EMAIL)
  await conversation.send(started(call))
  await conversation.wait(2 * MINUTE)
  await conversation.send(ended(call, { status: 'CANCELLED', endReason: 'the run was stopped' }))
}

export async function announceLate(conversation: Conversation): Promise<void> {
  const call = conversation.newCall(GET_CUSTOMER)
  const announcement = started(call)
  await conversation.send(ended(call, await conversation.execute(GET_CUSTOMER)))
  await conversation.wait(20_000)
  await conversation.send(announcement)
}

export async function endTwice(conversation: Conversation): Promise<void> {
  const call = conversation.newCall(SEND_EMAIL)
  await conversation.send(started(call))
  await conversation.send(ended(call, await conversation.execute(SEND_EMAIL)))
  await conversation.send(ended(call, { status: 'CANCELLED', endReason: 'the run was stopped' }))
}

/** The error that toolhook sends in its place is refused too. The call stays pending, so retrying it from the console works. */
export function rejectResult(conversation: Conversation): Promise<void> {
  conversation.stage.platform.misbehave('reject', { on: 'submit', times: 2, conversationKey: conversation.key })
  return conversation.useClientTool(LOOKUP_ORDER)
}

export function sendUnreadable(conversation: Conversation): Promise<void> {
  const delivery = started(conversation.newCall(SEARCH_HELP))
  delivery.payload.toolCall.status = 2
  return conversation.send(delivery)
}

export async function sufferOutage(conversation: Conversation): Promise<void> {
  const { platform } = conversation.stage
  await conversation.wait(5_000)
  platform.misbehave('fail')
  await Promise.all([conversation.useClientTool(CHECK_STOCK), conversation.wait(6_000).then(() => platform.recover())])
}
