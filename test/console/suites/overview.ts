import type { Browser } from 'playwright-core'
import type { Test } from 'tap'
import { clientCall, serverCall } from '../../../src/simulator/calls.ts'
import { completed, ended, started } from '../../../src/simulator/deliveries.ts'
import { controlClock } from '../../fixtures/clock.ts'
import { startRedis } from '../../fixtures/redis.ts'
import { during, testWithRedis } from '../../fixtures/suites.ts'
import { isInSight, PHONE, region, sees, stopsSeeing } from '../browser.ts'
import { setStage } from '../stage.ts'

export async function overview(t: Test, browser: Browser): Promise<void> {
  const { api, open } = await setStage(t, browser)

  await t.test('says what an agent is waiting for, and why a tool failed', async (t) => {
    const failing = serverCall({ name: 'track_shipment' })
    const resultJson = { error: { message: 'the carrier answered 502' } }
    await api.record(started(clientCall({ name: 'check_stock' })))
    await api.record(ended(failing, { status: 'FAILED', resultJson, executionTimeMs: 1500 }))
    const page = await open()
    await sees(
      t,
      region(page, 'Waiting now').getByRole('link', { name: /check_stock.*your client to submit a result/ }),
    )
    await sees(t, region(page, 'Tools').getByRole('row', { name: /track_shipment 1 100.0% 1\.\ds/ }))
    await sees(t, region(page, 'Calls by outcome').getByText('Failed 1'))
    await region(page, 'Latest failures').getByText('the carrier answered 502').click()
    await sees(t, region(page, 'Summary').getByText('Failed after 1.5s'))
    await sees(t, page.getByText('No start event.'), 'the anomaly is in plain words')
    await api.record(started(failing))
    await stopsSeeing(t, page.getByText('No start event.'), 'and goes when the event comes')
  })

  await t.test('counts a tool’s calls as its list does, and sorts by a p95 that tells tools apart', async (t) => {
    for (const [name, executionTimeMs] of [
      ['a_slow_tool', 30_000],
      ['the_slowest_tool', 35_000],
    ])
      await api.record(ended(serverCall({ name }), { status: 'COMPLETED', executionTimeMs }))
    await api.record(started(serverCall({ name: 'a_slow_tool' })))
    const page = await open()
    await page.getByRole('button', { name: 'p95' }).click()
    await sees(t, page.locator('[aria-sort]').getByText('p95'))
    const rows = await region(page, 'Tools').locator('tbody tr').allInnerTexts()
    t.match(rows, [/^the_slowest_tool\s+1\s.*\s35s$/s, /^a_slow_tool\s+2\s.*\s30s$/s])
    await region(page, 'Tools').getByText('a_slow_tool').click()
    await page.getByRole('table', { name: 'Calls' }).waitFor()
    t.equal(await page.locator('tbody tr').count(), 2)
    await page.goBack()
    await sees(t, page.locator('[aria-sort]').getByText('p95'), 'Back finds it sorted as it was')
  })

  await t.test('puts the latest failure first, however early its call began', async (t) => {
    const clock = controlClock(t)
    const early = serverCall({ name: 'began_first' })
    await api.record(started(early))
    for (let n = 0; n < 5; n++) await api.record(ended(serverCall(), { status: 'FAILED' }))
    clock.advance(10)
    await api.record(ended(early, { status: 'FAILED', endReason: 'at long last' }))
    const rows = region(await open(), 'Latest failures').locator('.shortlist-row')
    t.match(await rows.first().innerText(), /began_first.*at long last/s)
  })

  await t.test('says when some calls are not counted under their tool', async (t) => {
    const page = await open()
    const caveat = page.getByText('a tool’s list can hold more than its count')
    await region(page, 'Tools').waitFor()
    t.equal(await caveat.count(), 0)
    await Promise.all(Array.from({ length: 200 }, (_, n) => api.record(started(serverCall({ name: `tool_${n}` })))))
    await sees(t, caveat)
  })

  await testWithRedis(t, 'says, in sight, that Redis has stopped, and what that means', async (t) => {
    const redis = await during(t, startRedis())
    const { api, open } = await setStage(t, browser, redis.settings)
    await api.record(completed(serverCall()))
    const page = await open('/', PHONE)
    await sees(t, page.getByText('Nothing needs attention'))
    await region(page, 'Tools').scrollIntoViewIfNeeded()
    await redis.kill()
    const notice = page.getByRole('status').filter({ hasText: 'What you see may be out of date.' })
    await sees(t, notice.getByText('the store is unavailable'))
    t.ok(await isInSight(notice))
    await sees(t, region(page, 'Problems').getByText('Events cannot be stored'))
    t.equal(await page.getByText('Nothing needs attention').count(), 0)
    t.equal(await page.getByText('Live', { exact: true }).count(), 0)
  })
}
