import { CLIENT_SERVER_ID } from '../../platform/wire.ts'
import type { JsonObject } from '../calls.ts'
import { between, oneOf } from './chance.ts'

/** A tool of the demo's agent, which answers the customers of an imaginary shop. */
export interface Tool {
  name: string
  serverId: string
  typicalMs: number
  failureRate: number
  failure: string
  makeArguments(): JsonObject
  makeResult(): JsonObject
}

const orderId = (): string => `A-${between(10_000, 99_999)}`

export const SEARCH_HELP: Tool = {
  name: 'search_help_center',
  serverId: 'knowledge-tools',
  typicalMs: 180,
  failureRate: 0.02,
  failure: 'the search index is being rebuilt',
  makeArguments: () => ({ query: oneOf(['return window', 'damaged on arrival', 'change delivery address']), limit: 3 }),
  makeResult: () => ({ articles: [{ id: between(100, 999), title: 'Returns and exchanges', score: 0.91 }] }),
}

export const GET_CUSTOMER: Tool = {
  name: 'get_customer',
  serverId: 'crm-tools',
  typicalMs: 70,
  failureRate: 0.01,
  failure: 'no such customer',
  makeArguments: () => ({ customerId: `cus_${between(1000, 9999)}` }),
  makeResult: () => ({ plan: oneOf(['free', 'plus', 'business']), orders: between(1, 40), locale: 'en-GB' }),
}

export const TRACK_SHIPMENT: Tool = {
  name: 'track_shipment',
  serverId: 'carrier-tools',
  typicalMs: 900,
  failureRate: 0.18,
  failure: 'the carrier answered 502 Bad Gateway',
  makeArguments: () => ({ trackingNumber: `TRK${between(1e8, 1e9 - 1)}` }),
  makeResult: () => ({ state: oneOf(['in_transit', 'out_for_delivery']), lastSeen: oneOf(['Malmö', 'Lyon', 'Porto']) }),
}

export const SEND_EMAIL: Tool = {
  name: 'send_email',
  serverId: 'mail-tools',
  typicalMs: 350,
  failureRate: 0.04,
  failure: 'the mailbox is full',
  makeArguments: () => ({ to: `customer${between(1, 99)}@example.com`, template: 'order-update' }),
  makeResult: () => ({ accepted: true }),
}

export const ISSUE_REFUND: Tool = {
  name: 'issue_refund',
  serverId: 'billing-tools',
  typicalMs: 600,
  failureRate: 0.05,
  failure: 'the card has expired',
  makeArguments: () => ({ orderId: orderId(), amount: { cents: between(15, 240) * 100, currency: 'EUR' } }),
  makeResult: () => ({ refundId: `re_${between(1000, 9999)}`, state: 'pending' }),
}

export const LOOKUP_ORDER: Tool = {
  name: 'lookup_order',
  serverId: CLIENT_SERVER_ID,
  typicalMs: 120,
  failureRate: 0.03,
  failure: 'the orders database is busy',
  makeArguments: () => ({ orderId: orderId() }),
  makeResult: () => ({ state: 'shipped', items: [{ sku: `SKU-${between(100, 999)}`, quantity: between(1, 3) }] }),
}

export const CHECK_STOCK: Tool = {
  name: 'check_stock',
  serverId: CLIENT_SERVER_ID,
  typicalMs: 260,
  failureRate: 0.08,
  failure: 'the warehouse did not answer',
  makeArguments: () => ({ sku: `SKU-${between(100, 999)}`, warehouses: ['north', 'south'] }),
  makeResult: () => ({ available: between(0, 120) }),
}

/** toolhook holds it until someone decides. */
export const REFUND_ORDER: Tool = {
  ...ISSUE_REFUND,
  name: 'refund_order',
  serverId: CLIENT_SERVER_ID,
  failureRate: 0,
  makeArguments: () => ({
    ...ISSUE_REFUND.makeArguments(),
    reason: oneOf(['arrived damaged', 'never arrived', 'wrong size']),
  }),
}

/** Its handler answers 202, and calls back with the result. */
export const EXPORT_INVOICES: Tool = {
  name: 'export_invoices',
  serverId: CLIENT_SERVER_ID,
  typicalMs: 12_000,
  failureRate: 0,
  failure: 'the archive is offline',
  makeArguments: () => ({ customerId: `cus_${between(1000, 9999)}`, format: 'pdf' }),
  makeResult: () => ({ invoices: between(2, 30), file: `invoices-${between(1000, 9999)}.zip` }),
}

export const ADD_LOYALTY_POINTS: Tool = {
  name: 'add_loyalty_points',
  serverId: CLIENT_SERVER_ID,
  typicalMs: 90,
  failureRate: 1,
  failure: 'the loyalty service refused our API key, which has expired',
  makeArguments: () => ({ customerId: `cus_${between(1000, 9999)}`, points: between(1, 20) * 50 }),
  makeResult: () => ({ added: true }),
}

export const CLIENT_TOOLS: readonly Tool[] = [
  LOOKUP_ORDER,
  CHECK_STOCK,
  REFUND_ORDER,
  EXPORT_INVOICES,
  ADD_LOYALTY_POINTS,
]

/** Mostly near the typical time, with a long tail. */
export function durationOf(tool: Tool): number {
  return Math.round(tool.typicalMs * (0.6 + 0.6 * Math.random() + 3 * Math.random() ** 10))
}
