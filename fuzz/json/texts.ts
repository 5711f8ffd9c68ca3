import type { Random } from '../../chaos/random.ts'
import { mutate, several, textOf } from '../mutate.ts'

export type Tree =
  string | boolean | null | Tree[] | { digits: bigint; exponent: bigint } | { members: [string, Tree][] }

export const AWKWARD = [...'"\\/{}[],: \n\t\0\x7féß🏔\u2028\ufeffa1-u', '\ud83d', '\\u0041', 'x'.repeat(33)]
const KEYS = ['a', 'b', '0', '1', '10', '', '__proto__', 'constructor', 'length', 'toJSON']
const SLIPS = [
  ...'019-+.eEu\\",:[]{}t \t\n\v\0\u00a0\ufeff',
  'null',
  '[]',
  '{}',
  '"a":',
  '\\"',
  '\\u',
  '\\ud83d',
  'e400',
]
/** Around the limits of a double, and of the integers that one can hold. */
const EXPONENTS = [0n, 0n, 0n, 0n, -2n, -15n, 21n, 290n, -290n, 308n, -324n]

function numberOf(random: Random): Tree {
  const digits = BigInt(textOf(random, '00123456799', 1, random.pick([1, 3, 17, 30])))
  const exponent = random.pick(EXPONENTS) + BigInt(random.between(-3, 3))
  return { digits: random.happens(0.3) ? -digits : digits, exponent }
}

/** `keys` are used beside the usual ones. */
export function treeOf(random: Random, keys: readonly string[] = [], depth = random.between(0, 4)): Tree {
  const child = (): Tree => treeOf(random, keys, random.between(0, depth - 1))
  const key = (): string => random.pick([random.pick([...KEYS, ...keys, ...keys]), textOf(random, AWKWARD, 0, 3)])
  if (depth === 0)
    return random.pick([textOf(random, AWKWARD, 0, 6), numberOf(random), random.pick([true, false, null])])
  // An object of over 64 members is ordered in another way.
  const most = random.happens(0.02) ? 100 : 4
  if (random.happens(0.4)) return several(random, 0, most, child)
  return { members: several(random, 0, most, () => [key(), child()]) }
}

function spellString(random: Random, value: string): string {
  const escaped = (unit: string): string => {
    const hex = unit.charCodeAt(0).toString(16).padStart(4, '0')
    return unit === '/' && random.happens(0.5) ? '\\/' : `\\u${random.happens(0.5) ? hex : hex.toUpperCase()}`
  }
  const spelled = Array.from(value, (character) =>
    random.happens(0.15) ? character.split('').map(escaped).join('') : JSON.stringify(character).slice(1, -1),
  )
  return `"${spelled.join('')}"`
}

function spellNumber(random: Random, digits: bigint, exponent: bigint): string {
  const zeros = random.pick([0, 0, 1, 20])
  const unsigned = String((digits < 0n ? -digits : digits) * 10n ** BigInt(zeros))
  const places = random.pick([0, 0, random.between(1, unsigned.length + 3)])
  const padded = unsigned.padStart(places + 1, '0')
  const mantissa = places === 0 ? padded : `${padded.slice(0, -places)}.${padded.slice(-places)}`
  const power = exponent + BigInt(places - zeros)
  const powerText = random.pick(['e', 'E']) + (power < 0n ? `-${-power}` : random.pick(['', '+', '00']) + power)
  const isNegative = digits < 0n || (digits === 0n && random.happens(0.3))
  return (isNegative ? '-' : '') + mantissa + (power === 0n && random.happens(0.8) ? '' : powerText)
}

/** One of the many texts that mean this tree. */
export function spell(random: Random, tree: Tree): string {
  const space = (): string => random.pick(['', '', '', ' ', '\r\n\t'])
  const spaced = (text: string): string => space() + text + space()
  if (typeof tree === 'string') return spaced(spellString(random, tree))
  if (tree === null || typeof tree === 'boolean') return spaced(String(tree))
  if (Array.isArray(tree)) return spaced(`[${tree.map((child) => spell(random, child)).join(',') || space()}]`)
  if ('digits' in tree) return spaced(spellNumber(random, tree.digits, tree.exponent))
  const members = random.happens(0.5) ? tree.members : random.shuffle([...new Map(tree.members)])
  return spaced(
    `{${members.map((member) => member.map((side) => spell(random, side)).join(':')).join(',') || space()}}`,
  )
}

/** It may be JSON still. Like any text that was decoded from a body, it has no lone surrogate. */
export function withSlips(random: Random, text: string): string {
  return mutate(random, text, SLIPS).toWellFormed()
}
