import { CLIENT_SERVER_ID } from '../../src/platform/wire.ts'

/** A tool call to tell a receiver about. Its JSON values are text, so that large numbers keep their digits. */
export interface Call {
  id: string
  name: string
  serverId: string
  conversationKey: string
  runId: string
  userId: string
  argumentsJson: string
  resultJson: string
  outcome: 'COMPLETED' | 'FAILED'
  executionTimeMs: number
  requiresApprovalAt?: string
}

export type CallSeries = (number: number) => Call

export const CALLS_PER_CONVERSATION = 4
export const USERS = 5000
const TOOLS = ['search_orders', 'get_customer', 'send_email', 'read_file', 'run_query', 'book_slot', 'refund']

/** An id that looks random, and differs for every number below 2^32. */
export function scrambledId(prefix: string, number: number): string {
  const hex = (factor: number): string => (Math.imul(number + 1, factor) >>> 0).toString(16).padStart(8, '0')
  return `${prefix}_${hex(0x9e3779b1)}${hex(0x85ebca6b)}`
}

export function conversation(number: number): Pick<Call, 'conversationKey' | 'runId' | 'userId'> {
  return {
    conversationKey: scrambledId('conv', number),
    runId: scrambledId('run', number),
    userId: `user_${number % USERS}`,
  }
}

/** One in ten is a client tool, and one in fifty fails. */
export function usualCall(number: number): Call {
  const fails = number % 50 === 49
  return {
    id: scrambledId('call', number),
    name: TOOLS[number % TOOLS.length] as string,
    serverId: number % 10 === 0 ? CLIENT_SERVER_ID : 'shop-tools',
    ...conversation(Math.floor(number / CALLS_PER_CONVERSATION)),
    argumentsJson: `{"query":"open orders of customer ${number}","limit":20}`,
    resultJson: fails ? '{}' : `{"found":${number % 20}}`,
    outcome: fails ? 'FAILED' : 'COMPLETED',
    executionTimeMs: 20 + (number % 900),
  }
}

export function clientCall(number: number): Call {
  return { ...usualCall(number), serverId: CLIENT_SERVER_ID, resultJson: `{"found":${number}}`, outcome: 'COMPLETED' }
}

export function firstCalls(series: CallSeries, count: number): Call[] {
  return Array.from({ length: count }, (_, number) => series(number))
}
