// An id is a letter for the kind of record, a digit for its shard, and a name.
// An index member is a position followed by an id, so that members sort by time.
import { crc32 } from 'node:zlib'

const SHARDS = '0123456789abcdef'
export const SHARD_COUNT = SHARDS.length

const TIME_WIDTH = 9
const TURN_WIDTH = 2
const RADIX = 36
const LATEST_TIME = RADIX ** TIME_WIDTH - 1
const TURNS = Array.from({ length: RADIX ** TURN_WIDTH }, (_, turn) => turn.toString(RADIX).padStart(TURN_WIDTH, '0'))

export const POSITION_WIDTH = TIME_WIDTH + TURN_WIDTH
export const MEMBER_PATTERN = `^[0-9a-z]{${POSITION_WIDTH}}[a-z][0-9a-f][\\w-]{1,64}$`

/** Records that must commit together take their shard from the same text. */
export function shardFor(text: string): string {
  return SHARDS.charAt(crc32(text) % SHARD_COUNT)
}

export function shardOf(id: string): string {
  return id.charAt(1)
}

export function shardNumberOf(id: string): number {
  return SHARDS.indexOf(shardOf(id))
}

/** The id of a record of another kind, with the same shard and name. */
export function siblingId(kind: string, id: string): string {
  return kind + id.slice(1)
}

export function idOf(member: string): string {
  return member.slice(POSITION_WIDTH)
}

/** Writing a large number in base 36 is slow, and many calls in a row have the same time. */
let spelled = { time: Number.NaN, digits: '' }

export function positionAt(time: number, turn = 0): string {
  const bounded = Math.min(Math.max(Math.floor(time), 0), LATEST_TIME)
  if (bounded !== spelled.time) spelled = { time: bounded, digits: bounded.toString(RADIX).padStart(TIME_WIDTH, '0') }
  return spelled.digits + TURNS[turn]
}

export function timeOf(member: string): number {
  return Number.parseInt(member.slice(0, TIME_WIDTH), RADIX)
}

let lastTime = 0
let lastTurn = 0

/** A position later than any that this process has given out. */
export function nextPosition(now: number): string {
  if (now > lastTime || ++lastTurn === TURNS.length) {
    lastTime = Math.max(now, lastTime + 1)
    lastTurn = 0
  }
  return positionAt(lastTime, lastTurn)
}
