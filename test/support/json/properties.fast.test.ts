import { deepStrictEqual, equal, ok, throws } from 'node:assert/strict'
import { isDeepStrictEqual } from 'node:util'
import * as fc from 'fast-check'
import t from 'tap'
import { digest, digestOfJson, sameJson, sameJsonAsDoubles } from '../../../src/support/json/equality.ts'
import { parseLazily } from '../../../src/support/json/lazy.ts'
import { BY_HASH } from '../../../src/support/json/member-order.ts'
import { childrenOf, locate, nestsDeeperThan, textOf } from '../../../src/support/json/scan.ts'
import { checkSyntax } from '../../../src/support/json/syntax.ts'
import { isJson } from '../../../src/support/json/values.ts'
import { holds } from '../../fixtures/property.ts'
import { storedSpelling } from './stored-spelling.ts'
import { number, style, tree, write } from './texts.ts'

const RUNS = 1000

const json = fc.tuple(tree, style).map(([value, choices]) => write(value, choices))
const numberText = fc.stringMatching(
  /^-?(0|[1-9][0059]{0,18})(\.[0019]{1,18})?([eE][+-]?(\d|29\d|3[0-2]\d|900719925474099\d))?$/,
)
const entriesOf = (value) => (typeof value === 'object' && value ? Object.entries(value) : [])

holds(
  t,
  'every path leads to the text of the value that JSON.parse has there',
  fc.property(json, (text) => {
    const check = (value, path) => {
      const found = textOf(text, locate(text, path).span)
      equal(found, found.trim())
      deepStrictEqual(JSON.parse(found), value)
      const children = childrenOf(text, path).map(([key, child]) => [key, JSON.parse(child)])
      deepStrictEqual(new Map(children), new Map(entriesOf(value)))
      for (const [key, child] of entriesOf(value)) check(child, [...path, key])
    }
    check(JSON.parse(text), [])
  }),
  RUNS,
)

holds(
  t,
  'nesting is counted exactly, and not inside strings',
  fc.property(json, (text) => {
    const parsed = JSON.parse(text)
    const depthOf = (value) =>
      typeof value === 'object' && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0
    const depth = depthOf([parsed])
    const wrapped = JSON.stringify([parsed])
    deepStrictEqual([nestsDeeperThan(wrapped, depth - 1), nestsDeeperThan(wrapped, depth)], [true, false])
  }),
  RUNS,
)

holds(
  t,
  'spacing, escapes, key order, repeated keys and the spelling of numbers do not count',
  fc.property(tree, style, style, (value, one, another) => {
    const [a, b] = [write(value, one), write(value, another)]
    ok(sameJson(a, b) && sameJsonAsDoubles(a, b))
    equal(digestOfJson(a), digestOfJson(b))
  }),
  RUNS,
)

holds(
  t,
  'after a slip of one character, texts are the same only if JSON.parse finds them so',
  fc.property(json, fc.nat(), fc.constantFrom('', '1', '0', 'a', ' ', '-', '[]'), (text, position, slip) => {
    const at = position % text.length
    const other = Buffer.from(text.slice(0, at) + slip + text.slice(at + 1)).toString()
    const read = (source) => JSON.parse(source, (_key, value) => (value === 0 ? 0 : value))
    let isEqual: boolean
    try {
      isEqual = isDeepStrictEqual(read(text), read(other))
    } catch {
      return fc.pre(false)
    }
    equal(sameJsonAsDoubles(text, other), isEqual)
    ok(isEqual || !sameJson(text, other))
    equal(digestOfJson(text) === digestOfJson(other), sameJson(text, other))
  }),
  RUNS,
)

holds(
  t,
  'the last digit of a number counts, however long it is',
  fc.property(number, style, ({ number: [digits, exponent] }, choices) => {
    const [a, b] = [digits, digits + 1n].map((each) => write({ number: [each, exponent] }, choices))
    ok(!sameJson(a, b))
  }),
  RUNS,
)

holds(
  t,
  'the digest is that of the spelling which stored digests were made from',
  fc.property(json, (text) => equal(digestOfJson(text), digest(storedSpelling(text)))),
  RUNS,
)

holds(
  t,
  'numbers of any size have their stored digest, and are the same as doubles only when they are one double',
  fc.property(numberText, fc.integer({ min: 1, max: 21 }), (text, precision) => {
    equal(digestOfJson(text), digest(storedSpelling(text)))
    const rounded = Number(text).toPrecision(precision).replace('Infinity', '1e999')
    equal(sameJsonAsDoubles(text, rounded), Number(text) === Number(rounded))
  }),
  5 * RUNS,
)

holds(
  t,
  'parsed lazily, a text has the value that JSON.parse gives',
  fc.property(json, (text) => equal(JSON.stringify(parseLazily(text, () => {})), JSON.stringify(JSON.parse(text)))),
  RUNS,
)

holds(
  t,
  'after a slip, the syntax passes only if it does for JSON.parse',
  fc.property(
    json,
    fc.nat(),
    fc.nat(1),
    fc.constantFrom('', ...'01-+.eEu\\",:[]{}t \t\v\0\u00a0'),
    (text, position, cut, slip) => {
      const at = position % (text.length + 1)
      const other = text.slice(0, at) + slip + text.slice(at + cut)
      if (isJson(other)) checkSyntax(other)
      else throws(() => checkSyntax(other), SyntaxError)
    },
  ),
  5 * RUNS,
)

t.test('wide objects, in which keys repeat and some have the same hash', async (t) => {
  const members = Array.from({ length: 60_000 }, (_, n) => `"${digest(String(n))}":${n}`)
  t.ok(new Set(members.map((member) => BY_HASH(member.slice(1, 21)))).size < members.length)
  const stale = members[7].replace(':7', ':8')
  const [a, b, c] = [members, [stale, ...members.toReversed()], [...members, stale]].map((each) => `{${each}}`)
  t.strictSame([sameJson(a, b), sameJsonAsDoubles(a, b), sameJson(a, c)], [true, true, false])
  t.equal(digestOfJson(b), digest(storedSpelling(a)))
  const few = members.slice(0, 60)
  t.ok(sameJson(`{${few}}`, `{${few},${few}}`), 'one that is wide only by its repeats')
})

t.test('near misses', async (t) => {
  for (const [a, b] of [
    ['[]', '{}'],
    ['["x"]', '{"0":"x"}'],
    ['[1,2]', '[2,1]'],
    ['1', '"1"'],
    ['{"a":null}', '{}'],
    ['{"__proto__":{"a":1}}', '{}'],
    ['{"a":1,"a":2}', '{"a":1}'],
    ['"\\ud83d"', '"\\ufffd"'],
  ])
    t.strictSame([sameJson(a, b), sameJsonAsDoubles(a, b)], [false, false], `${a} and ${b}`)
  const [a, b] = ['9007199254740993', '9007199254740992']
  t.strictSame([sameJson(a, b), sameJsonAsDoubles(a, b)], [false, true], 'numbers that are one double')
})
