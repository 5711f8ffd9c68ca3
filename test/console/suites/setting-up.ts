import { parseEnv } from 'node:util'
import type { Browser } from 'playwright-core'
import type { Test } from 'tap'
import { serverCall } from '../../../src/simulator/calls.ts'
import { completed, started } from '../../../src/simulator/deliveries.ts'
import { CREDENTIALS } from '../../fixtures/api-client.ts'
import { scratchDir } from '../../fixtures/scratch-dir.ts'
import { isInSight, PHONE, region, sees, stopsSeeing } from '../browser.ts'
import { setStage } from '../stage.ts'

export async function settingUp(t: Test, browser: Browser): Promise<void> {
  const wrongSecret = `whsec_${btoa('not the secret of the subscription')}`
  const settings = { DATA_DIR: scratchDir(), WEBHOOK_SECRET: wrongSecret }
  const { service, open, restart } = await setStage(t, browser, settings)
  const api = service.clientWith(CREDENTIALS)

  await t.test('leads from a wrong secret and an unknown envelope to a whole call, by the screen alone', async (t) => {
    const call = serverCall({ name: 'first_tool', conversationKey: undefined })
    const sendBoth = async () => {
      for (const { payload, ...envelope } of [started(call), completed(call)])
        await api.deliver({ ...envelope, parcel: { inside: payload } }, { 'x-thread-id': 'thread-7' })
    }
    const page = await open()
    await sees(t, page.getByText('npx toolhook send'), 'its commands run in a checkout')
    await sees(t, page.getByText('npx toolhook demo'))
    await sendBoth()
    await page.getByRole('link', { name: 'Calls', exact: true }).click()
    await sees(t, region(page, 'Problems').getByText(/Check WEBHOOK_SECRET/))
    await page.getByRole('link', { name: 'Overview' }).click()
    await sees(t, region(page, 'Problems').getByText(/Check WEBHOOK_SECRET/))

    await restart({ WEBHOOK_SECRET: CREDENTIALS.WEBHOOK_SECRET })
    await sendBoth()
    await api.deliver({ eventType: 'llm.run_started', payload: {} })
    await page.reload()
    await sees(t, page.getByText('llm.run_started (1)'), 'it names the events that it ignores')
    await page.getByRole('link', { name: 'See which settings would read them' }).click()
    await page
      .getByText(/\d headers/)
      .first()
      .click()
    await sees(t, page.getByRole('article').getByText('thread-7'))
    await page.getByRole('button', { name: 'Replay all' }).click()
    await sees(t, page.locator('.notice.late').getByText('The replay changed nothing. 2 still cannot be read.'))

    await restart(parseEnv(await region(page, 'What to do').locator('.command code').innerText()))
    await sees(t, page.getByText('The present settings read these.'))
    await page.getByRole('button', { name: 'Replay all' }).click()
    await sees(t, page.locator('.notice.good').getByText('Replayed 2 events.'))
    await page.getByRole('link', { name: 'calls', exact: true }).click()
    await sees(t, page.getByRole('row', { name: /Completed first_tool .* thread-7/ }))
    t.match(await api.calls(), { length: 1, 0: { conversationKey: 'thread-7', anomalies: { length: 0 } } })
  })

  await t.test('keeps its notices in sight at the end of a long page', async (t) => {
    for (let n = 0; n < 15; n++) await api.deliver(`<b>tool_call</b> ${n}, but no JSON`)
    const page = await open('/quarantine', PHONE)
    const methods = []
    page.on('request', (request) => methods.push(request.method()))
    await page.getByRole('button', { name: 'Discard' }).nth(9).dblclick()
    const confirm = page.getByRole('button', { name: 'Discard for good?' })
    await confirm.waitFor()
    t.notOk(methods.includes('DELETE'), 'a double click only asks')
    await confirm.click()
    t.ok(await isInSight(page.getByText('The delivery was discarded.')))
    t.equal(await page.getByRole('article').count(), 14)
    t.equal((await api.stats()).quarantined, 14)

    const notice = page.getByRole('status').filter({ hasText: 'What you see may be out of date.' })
    await service.stop()
    t.ok(await isInSight(notice))
    await restart()
    await stopsSeeing(t, notice, 'it reconnects by itself')
  })
}
