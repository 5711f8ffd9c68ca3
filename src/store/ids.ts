// An id is a letter for the kind of record, a digit for its shard, and a name.
// An index member is a position followed by an id, so that members sort by time.
import { crc32 } from 'node:zlib'
import { digest } from '../support/json/equality.ts'

const SHARDS = '0123456789abcdef'
export const SHARD_COUNT = SHARDS.length

const TIME_WIDTH = 9
const TURN_WIDTH = 2
const RADIX = 36
const LATEST_TIME = RADIX ** TIME_WIDTH - 1
const TURNS = Array.from({ length: RADIX ** TURN_WIDTH }, (_, turn) => turn.toString(RADIX).padStart(TURN_WIDTH, '0'))

export const POSITION_WIDTH = TIME_WIDTH + TURN_WIDTH
const ID_PATTERN = '[a-z][0-9a-f][\\w-]{1,64}'
const ID = new RegExp(`^${ID_PATTERN}$`)
export const MEMBER_PATTERN = `^[0-9a-z]{${POSITION_WIDTH}}${ID_PATTERN}$`

type Lettered = { readonly letter: string }

/** An id for the record that `name` names. Those with the same `group` share a shard, so they can commit together. */
export function idIn({ letter }: Lettered, group: string, name: string): string {
  return letter + SHARDS.charAt(crc32(group) % SHARD_COUNT) + name
}

/** An id in the shard of another record, and by default with the same name. */
export function idBeside({ letter }: Lettered, other: string, name = other.slice(2)): string {
  return letter + other.charAt(1) + name
}

/** An id in the first shard, for what belongs to the whole deployment. */
export function globalId({ letter }: Lettered, name: string): string {
  return letter + SHARDS.charAt(0) + name
}

/** Whether text from a user is an id of this kind. */
export function isIdOf({ letter }: Lettered, text: string): boolean {
  return text.startsWith(letter) && ID.test(text)
}

export function shardNumberOf(id: string): number {
  return SHARDS.indexOf(id.charAt(1))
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

/** A clock that is set back by less than this is waited for, so that the order of creation holds. */
export const CLOCK_SLACK_MS = 2000

/** A position after the last that this process gave out, unless the clock has been set back since. */
export function nextPosition(now: number): string {
  if (now > lastTime || now < lastTime - CLOCK_SLACK_MS) [lastTime, lastTurn] = [now, 0]
  else if (++lastTurn === TURNS.length) [lastTime, lastTurn] = [lastTime + 1, 0]
  return positionAt(lastTime, lastTurn)
}

/** A user's text as the value of an index: itself where that is short and plain, and otherwise its digest. */
export function label(text: string): string {
  return /^[\w.-]{1,64}$/.test(text) ? text : `#${digest(JSON.stringify(text))}`
}
