import t from 'tap'
import { Budget } from '../../src/support/budget.ts'

t.test('those who do not fit wait in order, and nobody overtakes them', async (t) => {
  const budget = new Budget(10)
  const granted = []
  const first = await budget.acquire(6)
  const waiting = [8, 1].map((amount) => budget.acquire(amount).then(() => granted.push(amount)))
  t.equal(budget.tryAcquire(1), undefined)
  first.resize(1)
  await Promise.all(waiting)
  t.strictSame(granted, [8, 1])
  t.equal(budget.tryAcquire(1), undefined)
  first[Symbol.dispose]()
  first[Symbol.dispose]()
  t.strictSame([Boolean(budget.tryAcquire(1)), Boolean(budget.tryAcquire(1))], [true, false])
})

t.test('more than the whole is granted when nothing else is held', async (t) => {
  const budget = new Budget(10)
  {
    using _small = await budget.acquire(1)
    t.equal(budget.tryAcquire(50), undefined)
  }
  t.ok(budget.tryAcquire(50))
})
