import t from 'tap'
import { Endings } from '../../src/changes/endings.ts'
import { Feed } from '../../src/changes/feed.ts'
import { during } from '../fixtures/suites.ts'

/** Over a store whose every call stays open. */
async function endingsFor(t) {
  const feed = await during(t, new Feed({ partitions: [] }, t.threw))
  return { feed, endings: new Endings(feed, { find: async () => ({ events: [] }) }) }
}

t.test('a wait that was given up before it began is over at once', async (t) => {
  const { endings } = await endingsFor(t)
  t.equal(await endings.waitFor('key', AbortSignal.abort()), false)
})

t.test('a wait that meets a shutdown is over, and has not failed', async (t) => {
  const { feed, endings } = await endingsFor(t)
  await feed.close()
  t.equal(await endings.waitFor('key', new AbortController().signal), false)
})
