import { hash } from 'node:crypto'
import { type Figure, quantity } from '../report/figures.ts'

/** Holds what was found against what was sent, item by item, in any order. One found twice is one too many. */
export async function sameItems(name: string, sent: Iterable<unknown>, found: AsyncIterable<unknown>): Promise<Figure> {
  const digestOf = (item: unknown): string => hash('sha1', JSON.stringify(item), 'base64')
  const awaited = new Set(Iterator.from(sent).map(digestOf))
  const expected = awaited.size
  let wrong = 0
  for await (const item of found) {
    if (awaited.delete(digestOf(item))) continue
    if (wrong++ === 0) console.error(`${name}: this should not be there: ${JSON.stringify(item).slice(0, 1000)}`)
  }
  const right = `${quantity(expected - awaited.size)} of ${quantity(expected)} as sent`
  return {
    name,
    measured: wrong === 0 ? right : `${right}, and ${quantity(wrong)} wrong`,
    target: { text: 'all, once', isMet: expected > 0 && awaited.size === 0 && wrong === 0 },
  }
}
