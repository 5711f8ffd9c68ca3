import { deepStrictEqual, equal, ok, throws } from 'node:assert/strict'
import { isDeepStrictEqual } from 'node:util'
import type { Random } from '../../chaos/random.ts'
import { digestOfJson, digestOfJsonAsDoubles, sameJson, sameJsonAsDoubles } from '../../src/support/json/equality.ts'
import { parseLazily } from '../../src/support/json/lazy.ts'
import { attempt, parseJson, TooDeep, Unreadable } from '../../src/support/json/parse.ts'
import { scalarsIn } from '../../src/support/json/scalars.ts'
import { childrenOf, nestsDeeperThan, spanAt, textOf } from '../../src/support/json/scan.ts'
import { checkSyntax } from '../../src/support/json/syntax.ts'
import { isJson } from '../../src/support/json/values.ts'
import type { Fuzzer, Trial } from '../fuzzer.ts'
import { maskData, maskQuotes } from './masking.ts'
import { depthOf, doubleValue, entriesOf, exactValue, tokensOf, valueWithDigits } from './oracle.ts'
import { spell, treeOf, withSlips } from './texts.ts'

const MAX_NESTING = 128

/** Slips reach texts that `spell` never writes. */
function slippedIfValid(random: Random, text: string): string {
  const slipped = withSlips(random, text)
  return isJson(slipped) ? slipped : text
}

const anyJson = (random: Random): string => slippedIfValid(random, spell(random, treeOf(random)))

const syntax: Trial = (random, note) => {
  const text = withSlips(random, spell(random, treeOf(random)))
  note.input(text)
  if (isJson(text)) checkSyntax(text)
  else throws(() => checkSyntax(text), SyntaxError)
  note.outcome(isJson(text) ? 'accepted' : 'refused')
}

const scanner: Trial = (random, note) => {
  const text = anyJson(random)
  note.input(text)
  const check = (value: unknown, path: string[]): void => {
    const found = textOf(text, spanAt(text, path))
    equal(found, found.trim())
    deepStrictEqual(valueWithDigits(found), value)
    const children = childrenOf(text, path).map(([key, child]) => [key, valueWithDigits(child)] as const)
    deepStrictEqual(new Map(children), new Map(entriesOf(value)))
    for (const [key, child] of random.shuffle(entriesOf(value)).slice(0, 3)) check(child, [...path, key])
  }
  check(valueWithDigits(text), [])

  const scalars = Array.from(scalarsIn(text)).flatMap((scalar) => (scalar.isKey ? [] : scalar.text))
  const values = tokensOf(text).filter((token, n, tokens) => /^["\d-]/.test(token) && tokens[n + 1] !== ':')
  deepStrictEqual(
    scalars,
    values.map((token) => (token.startsWith('"') ? JSON.parse(token) : token)),
  )

  const depth = depthOf(text)
  equal(nestsDeeperThan(text, depth), false)
  if (depth > 0) equal(nestsDeeperThan(text, depth - 1), true)
  note.outcome(depth > 0 ? 'a container' : 'a scalar')
}

const lazy: Trial = (random, note) => {
  const text = anyJson(random)
  note.input(text)
  const compare = (found: unknown, value: unknown): void => {
    if (typeof value !== 'object' || value === null) {
      equal(found, value)
      return
    }
    // Whichever look comes first must fill it.
    const key = random.pick([...Object.keys(value), 'a', 'length', '__proto__'])
    const look = random.pick<(of: object) => unknown>([
      (of) => key in of,
      (of) => Object.hasOwn(of, key),
      (of) => typeof Reflect.get(of, key),
      Object.keys,
    ])
    deepStrictEqual(look(found as object), look(value))
    deepStrictEqual([Array.isArray(found), Object.keys(found as object)], [Array.isArray(value), Object.keys(value)])
    for (const [name, child] of entriesOf(value)) compare(Reflect.get(found as object, name), child)
  }
  compare(
    parseLazily(text, () => {}),
    JSON.parse(text),
  )
  note.outcome('the same')
}

/** Around the limits at which `parseJson` refuses a text, or turns to the lazy parser. */
const limits: Trial = (random, note) => {
  const levels = random.between(MAX_NESTING - 6, MAX_NESTING + 1)
  const deep = `${'['.repeat(levels)}${anyJson(random)}${']'.repeat(levels)}`
  const bulk = random.happens(0.02) ? `[${'0,'.repeat(50_000)}0]` : '0'
  const value = random.pick([deep, anyJson(random)])
  const text = `${random.pick(['', ' '])}{"value":${random.happens(0.5) ? value : withSlips(random, value)},"bulk":${bulk}}`
  note.input(text)
  const parsed = attempt(() => parseJson(text))
  if (!isJson(text)) ok(parsed instanceof Unreadable)
  else if (depthOf(text) > MAX_NESTING) ok(parsed instanceof TooDeep)
  else if (parsed instanceof Unreadable) throw parsed
  else equal(JSON.stringify(Object(parsed.value).value), JSON.stringify(Object(JSON.parse(text)).value))
  note.outcome(parsed instanceof Unreadable ? parsed.constructor.name : parsed.isDense ? 'read lazily' : 'read whole')
}

const canonicalForm: Trial = (random, note) => {
  const tree = treeOf(random)
  const [a, b] = [spell(random, tree), slippedIfValid(random, spell(random, tree))]
  note.input({ a, b })
  const isSame = isDeepStrictEqual(exactValue(a), exactValue(b))
  const isSameAsDoubles = isDeepStrictEqual(doubleValue(a), doubleValue(b))
  deepStrictEqual([sameJson(a, b), digestOfJson(a) === digestOfJson(b)], [isSame, isSame])
  deepStrictEqual(
    [sameJsonAsDoubles(a, b), digestOfJsonAsDoubles(a) === digestOfJsonAsDoubles(b)],
    [isSameAsDoubles, isSameAsDoubles],
  )
  note.outcome(isSame ? 'the same' : isSameAsDoubles ? 'the same as doubles' : 'different')
}

export const json: Fuzzer = {
  summary: 'The syntax check, the scanner, the lazy parser, the canonical form and masking, against JSON.parse',
  prepare: () => ({ syntax, scanner, lazy, limits, canonicalForm, maskData, maskQuotes }),
}
