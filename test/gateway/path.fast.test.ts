import t from 'tap'
import { resolvedPath } from '../../src/gateway/path.ts'

t.test('a path that leaves /api/v1/ in any spelling has no resolved form', async (t) => {
  const ways = ['..', '../v1/x', '%2e%2E/x', 'a/..%2f..%2Fx', '..\\x', '%5c../x', '/../x', './../x', '..;a/x', '..#']
  for (const way of ways) t.equal(resolvedPath(`/api/v1/${way}`), undefined, way)
  t.equal(resolvedPath('/api/v1x/a'), undefined)
})

t.test('any other is resolved', async (t) => {
  for (const way of ['a/b', 'a//b/', 'a/./x/../%62', 'a\\b;v=1', 'a/b?next=../../..'])
    t.equal(resolvedPath(`/api/v1/${way}`), '/api/v1/a/b', way)
  t.equal(resolvedPath('/api/v1/..a/%ff'), '/api/v1/..a/\xff')
})
