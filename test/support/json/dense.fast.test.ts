import t from 'tap'
import { parseJson } from '../../../src/support/json/parse.ts'
import { listWithBodies } from '../../../src/support/json/parts.ts'

const ROWS = `[${'{},'.repeat(60_000)}{}]`

t.test('a dense text is checked whole, and built only where it is looked into', async (t) => {
  const { value } = parseJson(`{"id":"a","data":{"rows":${ROWS}}}`)
  t.equal(value.id, 'a')
  t.ok(Array.isArray(value.data.rows))
  t.throws(() => value.data.rows.length, /more than 50000 values/)
  t.throws(() => parseJson(`{"rows":${ROWS},}`), /the body is not JSON: Unexpected "}" at position 180013/)
})

t.test('a body is written in parts, even where that splits a character', async (t) => {
  const items = [{ id: 1, body: `"${'🏔'.repeat(200_000)}` }, { body: '' }]
  const parts = Array.from(listWithBodies(items), (part) => Buffer.from(part))
  t.ok(parts.every(({ length }) => length < 600_000))
  t.ok(JSON.stringify(JSON.parse(Buffer.concat(parts).toString())) === JSON.stringify(items))
})
