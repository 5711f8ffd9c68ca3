import { deepStrictEqual, equal, ok } from 'node:assert/strict'
import type { Random } from '../../chaos/random.ts'
import { Fingerprints } from '../../src/support/masking/fingerprints.ts'
import { KeyNames } from '../../src/support/masking/keys.ts'
import { MASK } from '../../src/support/masking/mask.ts'
import { Masker } from '../../src/support/masking/masker.ts'
import type { Trial } from '../fuzzer.ts'
import { inAnyCase, several, textOf } from '../mutate.ts'
import { entriesOf, valueWithDigits } from './oracle.ts'
import { spell, type Tree, treeOf } from './texts.ts'

const NAMES = ['cardNumber', 'iban', 'pin', 'straße', 'İl', 'номер', 'κωδικός', 'a+b', '0']
const AROUND = 'ab /é"\\],'

/** As the docs have it: a key is named whatever its letter case, `_` or `-`. */
function isNamed(names: readonly string[], key: string): boolean {
  const bare = (text: string): string => text.replaceAll(/[_-]/g, '').toUpperCase()
  return names.some((name) => bare(name) === bare(key))
}

function masked(names: readonly string[], value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => masked(names, item))
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(
    entriesOf(value).map(([key, child]) => [key, isNamed(names, key) ? MASK : masked(names, child)]),
  )
}

function respelled(random: Random, name: string): string {
  return Array.from(inAnyCase(random, name), (letter) => letter + random.pick(['', '', '', '', '_', '-'])).join('')
}

function maskerOf(random: Random, names: readonly string[]): Masker {
  return new Masker(new KeyNames(names), new Fingerprints(random.between(2 ** 20, 2 ** 31), []))
}

export const maskData: Trial = (random, note) => {
  const names = several(random, 1, 3, () => random.pick(NAMES))
  const keys = names.flatMap((name) => [respelled(random, name), `${name}s`])
  const text = spell(random, treeOf(random, keys))
  note.input({ names, text })
  const result = maskerOf(random, names).data(text)
  deepStrictEqual(valueWithDigits(result), masked(names, valueWithDigits(text)))
  equal(maskerOf(random, names).data(result), result, 'masking it again changes it')
  note.outcome(result === text ? 'nothing to mask' : 'masked')
}

/** A peer's error quotes a value: under its key, whole or cut short, or bare after the arguments held it. */
export const maskQuotes: Trial = (random, note) => {
  const name = random.pick(NAMES.slice(0, -1))
  const mark = `Z${textOf(random, '0123456789', 8, 8)}Z`
  const secret = textOf(random, AROUND, 0, 3) + mark + textOf(random, AROUND, 0, 3)
  const value = random.pick<Tree>([secret, [treeOf(random), secret], { members: [['of', secret]] }])
  const holder = spell(random, [treeOf(random), { members: [[respelled(random, name), value]] }, treeOf(random)])
  const masker = maskerOf(random, [name])
  const [form, said] = random.pick([
    ['whole', holder],
    ['cut short', holder.slice(0, random.between(0, holder.length))],
    ['in words', `Refused: ${holder}. Try again`],
    ['in a string', spell(random, { members: [['error', JSON.stringify({ [name]: secret })]] })],
    ['bare', spell(random, { members: [['error', `No such card: ${secret}.`]] })],
  ] as const)
  note.input({ name, form, holder, said })
  if (form === 'bare') masker.data(holder)
  const result = masker.text(said)
  const readable = result.replaceAll(/\\+u([\da-f]{4})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
  ok(!readable.includes(mark), `the value shows in ${result}`)
  note.outcome(form)
}
