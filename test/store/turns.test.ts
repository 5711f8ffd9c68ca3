import t from 'tap'
import { Turns } from '../../src/store/turns.js'

t.test('tasks under one name run in turn, past a failure, and hold up no other name', async (t) => {
  const turns = new Turns()
  const begun = []
  const endings = new Map()
  const task = (label) => () => {
    begun.push(label)
    return new Promise((resolve, reject) => endings.set(label, { resolve, reject }))
  }
  const [first, second, third] = ['first', 'second', 'third'].map((label) => turns.run('a', task(label)))
  turns.run('b', task('other'))
  t.strictSame(begun, ['first', 'other'])

  endings.get('first').reject(new Error('refused'))
  await t.rejects(first, { message: 'refused' })
  t.strictSame(begun, ['first', 'other', 'second'])
  endings.get('second').resolve(2)
  await t.resolveMatch(second, 2)
  endings.get('third').resolve(3)
  await t.resolveMatch(third, 3)
  t.equal(
    turns.run('a', () => 'at once'),
    'at once',
  )
})
