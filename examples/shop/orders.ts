// Stands in for the shop's database and its payment provider.

export interface Order {
  readonly id: string
  readonly userId: string
  readonly item: string
  readonly paidCents: number
  /** Cents, by the idempotency key of each refund. */
  readonly refunds: Map<string, number>
}

/** `sample` is the user of a call from `toolhook try`. */
const ORDERS: readonly Order[] = [
  { id: 'A-17', userId: 'sample', item: 'Kettle', paidCents: 4900, refunds: new Map() },
  { id: 'A-18', userId: 'sample', item: 'Teapot', paidCents: 2400, refunds: new Map() },
  { id: 'B-40', userId: 'someone-else', item: 'Grinder', paidCents: 12_000, refunds: new Map() },
]

export function ordersOf(userId: string | null): Order[] {
  return ORDERS.filter((order) => order.userId === userId)
}

export function refundedCents({ refunds }: Order): number {
  return refunds.values().reduce((sum, cents) => sum + cents, 0)
}
