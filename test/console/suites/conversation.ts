import type { Browser } from 'playwright-core'
import type { Test } from 'tap'
import { serverCall } from '../../../src/simulator/calls.ts'
import { completed, ended, started } from '../../../src/simulator/deliveries.ts'
import { HOUR, MIB } from '../../../src/support/units.ts'
import { region, sees } from '../browser.ts'
import { setStage } from '../stage.ts'

export async function conversation(t: Test, browser: Browser): Promise<void> {
  const { api, open } = await setStage(t, browser)
  const show = (key) => open(`/conversation?key=${key}`)
  const widthsIn = async (run) => {
    await run.waitFor()
    return run.locator('i').evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().width))
  }

  await t.test('pages through calls, and draws a conversation as a waterfall', async (t) => {
    const conversationKey = 'a/conversation?'
    const origin = Date.now() - 60_000
    for (const [name, from, to] of [
      ['second_step', 1, 4],
      ['first_step', 0, 1],
    ]) {
      const call = serverCall({ conversationKey, name })
      await api.record(started(call, new Date(origin + from * 1000)))
      await api.record(ended(call, { status: 'COMPLETED' }, new Date(origin + to * 1000)))
    }
    const page = await open('/calls?limit=1')
    await page.getByRole('link', { name: 'Next page' }).click()
    await page.getByRole('link', { name: 'second_step' }).click()
    await page.getByRole('link', { name: 'View conversation' }).click()
    const bars = region(page, 'Run run_1').locator('i')
    const [first, second] = [await bars.nth(0).boundingBox(), await bars.nth(1).boundingBox()]
    t.ok(Math.abs(second.x - first.x - first.width) < 1, 'one bar starts where the other ends')
    t.equal(Math.round(second.width / first.width), 3, 'and is three times as long')
  })

  await t.test('draws the whole of a run, however many or large its calls', async (t) => {
    const record = (argumentsJson) => api.record(completed(serverCall({ conversationKey: 'long', argumentsJson })))
    await Promise.all(Array.from({ length: 250 }, () => record({})))
    for (let n = 0; n < 6; n++) await record({ text: 'x'.repeat(MIB) })
    const page = await show('long')
    t.equal((await widthsIn(region(page, 'Run run_1'))).length, 256)
    t.equal(await page.getByRole('link', { name: 'Next page' }).count(), 0)
  })

  await t.test('takes a bar’s length from the platform, and not from when its events arrived', async (t) => {
    const call = serverCall({ conversationKey: 'untimed' })
    for (const { timestamp: _, ...untimed } of [
      started(call),
      ended(call, { status: 'COMPLETED', executionTimeMs: 5000 }),
    ])
      await api.record(untimed)
    const run = region(await show('untimed'), 'Run run_1')
    await sees(t, run.getByRole('link', { name: /search_docs 5s$/ }))
    const [[bar], track] = [await widthsIn(run), await run.locator('.waterfall-track').last().boundingBox()]
    t.equal(Math.round((8 * bar) / track.width), 5, 'on an axis of 8 s')
  })

  await t.test('puts the oldest run first, and keeps bars readable beside a long wait', async (t) => {
    const origin = Date.now() - HOUR
    for (const [runId, from, to] of [
      ['a', 0, 1],
      ['a', 1, 3],
      ['a', 3],
      ['b', 10, 11],
      ['b', 11, 3000],
      ['b', 3000, 3002],
      ['c', 3100, 3101],
    ]) {
      const call = serverCall({ conversationKey: 'slow', runId })
      await api.record(started(call, new Date(origin + from * 1000)))
      if (to) await api.record(ended(call, { status: 'COMPLETED' }, new Date(origin + to * 1000)))
    }
    const page = await show('slow')
    const [one, two] = await widthsIn(region(page, 'Run a'))
    t.ok(one > 50 && Math.round(two / one) === 2, 'beside a call that is still open')
    const [before, , after] = await widthsIn(region(page, 'Run b'))
    t.ok(before > 50 && Math.round(after / before) === 2, 'and on both sides of one that has ended')
    await sees(t, page.getByText('A shaded stretch is not to scale'))
    t.strictSame(await page.getByRole('heading', { level: 2 }).allInnerTexts(), ['Run a', 'Run b', 'Run c'])
  })
}
