import t from 'tap'
import { KeyedMutex } from '../../src/support/keyed-mutex.ts'

t.test('tasks under one name run in turn, past a failure, and hold up no other name', async (t) => {
  const mutex = new KeyedMutex()
  const begun = []
  const endings = new Map()
  const task = (label) => () => {
    begun.push(label)
    return new Promise((resolve, reject) => endings.set(label, { resolve, reject }))
  }
  const [first, second, third] = ['first', 'second', 'third'].map((label) => mutex.run('a', task(label)))
  mutex.run('b', task('other'))
  t.strictSame(begun, ['first', 'other'])

  endings.get('first').reject(new Error('refused'))
  await t.rejects(first, { message: 'refused' })
  t.strictSame(begun, ['first', 'other', 'second'])
  endings.get('second').resolve(2)
  await t.resolveMatch(second, 2)
  endings.get('third').resolve(3)
  await t.resolveMatch(third, 3)
  await t.resolveMatch(
    mutex.run('a', async () => 'free again'),
    'free again',
  )
})
