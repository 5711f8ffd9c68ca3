import t from 'tap'
import { parseJson } from '../../../src/support/json/parse.ts'
import { listWithBodies } from '../../../src/support/json/parts.ts'
import { Program } from '../../fixtures/program.ts'

const ROWS = `[${'{},'.repeat(60_000)}{}]`

t.test('a dense text is checked whole, and built only where it is looked into', async (t) => {
  const { value } = parseJson(`{"id":"a","data":{"rows":${ROWS}}}`)
  t.equal(value.id, 'a')
  t.ok(Array.isArray(value.data.rows))
  t.throws(() => value.data.rows.length, /more than 50000 values/)
  t.throws(() => parseJson(`{"rows":${ROWS},}`), /the body is not JSON: Unexpected "}" at position 180013/)
})

t.test('dense values are compared and digested in a heap only a few times their size', async (t) => {
  const source = `
    import { digestOfJson, sameJson, sameJsonAsDoubles } from '../../../src/support/json/equality.ts'
    const rows = '17,'.repeat(2_000_000)
    const [a, b] = ['{"b":1,"a":[' + rows + '0]}', '{"a":[' + rows + '0.0],"b":1}']
    console.log(sameJson(a, b), sameJsonAsDoubles(a, b), digestOfJson(a) === digestOfJson(b))`
  const args = ['--max-old-space-size=48', '--eval', source]
  const program = new Program({ command: process.execPath, args, cwd: import.meta.dirname })
  await program.exited
  t.equal(program.stdout, 'true true true\n')
})

t.test('a body is written in parts, even where that splits a character', async (t) => {
  const items = [{ id: 1, body: `"${'🏔'.repeat(200_000)}` }, { body: '' }]
  const parts = Array.from(listWithBodies(items), (part) => Buffer.from(part))
  t.ok(parts.every(({ length }) => length < 600_000))
  t.ok(JSON.stringify(JSON.parse(Buffer.concat(parts).toString())) === JSON.stringify(items))
})
