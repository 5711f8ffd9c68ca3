// JSON as a tree that can be written in many ways, including those that JSON.stringify never uses.
import * as fc from 'fast-check'

export type Tree = { number: [digits: bigint, exponent: number] } | { members: [string, Tree][] } | Tree[] | Leaf
type Leaf = string | boolean | null

const AWKWARD = ['"', '\\', '/', '{', '}', '[', ']', ',', ':', ' ', '\n', '\0', 'é', '🏔', '\ud83d', '\u2028', 'a']
const text = fc.string({ unit: fc.constantFrom(...AWKWARD), maxLength: 5 })
const key = fc.oneof(fc.constantFrom('a', 'b', '0', '10', '', '__proto__', 'constructor'), text)
const digits = fc.oneof(fc.bigInt(-20n, 20n), fc.bigInt(-(10n ** 30n), 10n ** 30n))
export const number = fc.record({ number: fc.tuple(digits, fc.integer({ min: -20, max: 20 })) })

export const { tree } = fc.letrec<{ tree: Tree }>((tie) => ({
  tree: fc.oneof(
    { maxDepth: 4, depthSize: 'large' },
    fc.oneof(text, number, fc.constantFrom(true, false, null)),
    fc.array(tie('tree'), { maxLength: 3 }),
    fc.record({ members: fc.array(fc.tuple(key, tie('tree')), { maxLength: 4 }) }),
  ),
}))

/** Decides each free choice of spelling. */
export const style = fc.array(fc.nat(59), { minLength: 17, maxLength: 17 })

export function write(root: Tree, choices: readonly number[]): string {
  let turn = 0
  const pick = <Option>(...options: Option[]): Option => options[choices[turn++ % choices.length] % options.length]
  const spaced = (json: string): string => pick('', '', ' ', '\r\n\t') + json + pick('', '', ' ', '\n')
  const escaped = (character: string): string =>
    character.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  const quoted = (value: string): string =>
    `"${Array.from(value, (character) => pick(JSON.stringify(character).slice(1, -1), escaped(character))).join('')}"`

  function spell(node: Tree): string {
    if (typeof node === 'string') return quoted(node)
    if (node === null || typeof node === 'boolean') return String(node)
    if (Array.isArray(node)) return `[${node.map((child) => spaced(spell(child))).join(',') || spaced('')}]`
    if ('number' in node) {
      const [whole, exponent] = node.number
      const pointed = `${whole}`.replace(/\d/, '0.$&')
      const length = `${whole}`.replace('-', '').length
      const plain = exponent >= 0 ? `${whole * 10n ** BigInt(exponent)}` : `${whole * 10n}e${exponent - 1}`
      return pick(`${whole}e${exponent}`, `${whole}.00E${exponent}`, `${pointed}e${exponent + length}`, plain)
    }
    const members = pick(node.members, [...new Map(node.members)].reverse())
    return `{${members.map(([name, child]) => `${spaced(quoted(name))}:${spaced(spell(child))}`).join(',') || spaced('')}}`
  }
  return spaced(spell(root))
}
