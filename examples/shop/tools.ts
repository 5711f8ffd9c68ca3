import { setTimeout as sleep } from 'node:timers/promises'
import { DEFERRED, defineTool, sendResult, ToolError } from 'toolhook/handler'
import { Type } from 'typebox'
import { type Order, ordersOf, refundedCents } from './orders.ts'

const { TOOLHOOK_URL = 'http://127.0.0.1:8080' } = process.env

const OrderId = Type.String({ description: "The order's id, such as A-17" })

/** The model chooses the arguments, but not the call's user. So the user decides what a tool may touch. */
function findOrder(id: string, userId: string | null): Order {
  const order = ordersOf(userId).find((each) => each.id === id)
  if (!order) throw new ToolError(`This customer has no order ${id}`)
  return order
}

const lookupOrder = defineTool({
  name: 'lookup_order',
  description: "Shows one of the customer's orders",
  parameters: Type.Object({ order: OrderId }),
  run({ order: id }, { call }) {
    const order = findOrder(id, call.userId)
    return { order: id, item: order.item, paidCents: order.paidCents, refundedCents: refundedCents(order) }
  },
})

/** tools.yaml holds it until a person approves. */
const refundOrder = defineTool({
  name: 'refund_order',
  description: 'Refunds all or part of an order',
  parameters: Type.Object({ order: OrderId, cents: Type.Integer({ minimum: 1 }) }),
  run({ order: id, cents }, { call, idempotencyKey }) {
    const order = findOrder(id, call.userId)
    const left = order.paidCents - refundedCents(order)
    const isRepeat = order.refunds.has(idempotencyKey)
    if (cents > left && !isRepeat) throw new ToolError(`Only ${left} cents of ${id} are left to refund`)
    order.refunds.set(idempotencyKey, cents)
    return { order: id, refundedCents: cents }
  },
})

async function buildReport(userId: string | null): Promise<object> {
  await sleep(1000)
  const orders = ordersOf(userId)
  const spentCents = orders.reduce((sum, order) => sum + order.paidCents - refundedCents(order), 0)
  return { orders: orders.length, spentCents }
}

const spendingReport = defineTool({
  name: 'spending_report',
  description: 'Adds up what the customer has spent. It takes a while',
  parameters: Type.Object({}),
  run(_args, { call, callback }) {
    // To outlive this process, put the job and its callback in a queue instead.
    sendResult(buildReport(call.userId), { url: TOOLHOOK_URL, callback }).catch(console.error)
    return DEFERRED
  },
})

export const tools = [lookupOrder, refundOrder, spendingReport]
