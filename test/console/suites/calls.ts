import type { Browser } from 'playwright-core'
import type { Test } from 'tap'
import { serverCall } from '../../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../../src/simulator/deliveries.ts'
import { until } from '../../fixtures/until.ts'
import { isClipped, newTab, PHONE, region, sees } from '../browser.ts'
import { inMinutes, setStage, TOKENS } from '../stage.ts'

export async function calls(t: Test, browser: Browser): Promise<void> {
  const { api, url, open } = await setStage(t, browser)

  await t.test('shows a call start and end, as the stream tells of it', async (t) => {
    const page = await newTab(t, browser)
    // The page's clock moves only here, and too little for the refresh that a quiet page makes after five seconds.
    await page.clock.install({ time: 0 })
    await page.clock.pauseAt(Date.now())
    let ticks = 0
    const shows = (element) =>
      until(`the page shows ${element}`, async () => {
        await page.clock.runFor(20)
        ticks += 1
        return element.isVisible()
      })
    await page.goto(`${url}/#token=${TOKENS.admin}`)
    await shows(page.getByText('No tool calls yet'))
    await page.goto(`${url}/#/calls`)
    await shows(page.getByText('Live', { exact: true }))
    await shows(page.getByText('No tool calls yet'))
    const call = serverCall({ name: 'live_tool' })
    const row = page.getByRole('row', { name: /live_tool/ })
    await api.record(started(call))
    await shows(row.getByText('Executing'))
    await api.record(completed(call))
    await shows(row.getByText('Completed'))
    t.ok(ticks * 20 < 5000)
  })

  await t.test('keeps filters in the address', async (t) => {
    const name = 'a tool & more?=#'
    const [failed, running] = [serverCall({ name }), serverCall({ name })]
    await api.record(ended(failed, { status: 'FAILED', endReason: 'out of paper' }))
    await api.record(started(running))
    const page = await open('/calls')
    const hasRows = (count) => until(`${count} rows`, async () => (await page.locator('tbody tr').count()) === count)
    await page.getByLabel('Search', { exact: true }).fill(name)
    await page.keyboard.press('Enter')
    await hasRows(2)
    await page.getByLabel('Status', { exact: true }).selectOption('Failed')
    await hasRows(1)
    t.equal(new URL(page.url()).hash, `#/calls?${new URLSearchParams({ toolName: name, status: 'FAILED' })}`)
    await page.reload()
    await hasRows(1)
    await sees(t, page.getByRole('row', { name: /out of paper/ }))
    await page.getByLabel('Status', { exact: true }).selectOption('Timed out')
    await sees(t, page.getByText('No call matches'))
    await page.goto(`${url}/#/calls?colour=red`)
    await sees(t, page.getByRole('alert').getByText('colour'), 'a mistyped filter is named')
  })

  await t.test('holds the list of calls still while it is paused', async (t) => {
    const page = await open('/calls')
    await page.getByRole('table').waitFor()
    await page.getByRole('button', { name: 'Pause' }).click()
    await api.record(approvalRequired(serverCall({ name: 'held_back' }), inMinutes(5)))
    await sees(t, page.getByRole('link', { name: 'Approvals 1' }), 'the tally moves on')
    t.equal(await page.getByText('held_back').count(), 0)
    await page.getByRole('button', { name: 'Resume' }).click()
    await sees(t, page.getByText('held_back'))
  })

  await t.test('goes Back to the list as it was left: paused, scrolled, and at the same link', async (t) => {
    await Promise.all(Array.from({ length: 40 }, (_, n) => api.record(completed(serverCall({ name: `filler_${n}` })))))
    const page = await open('/calls')
    await page.getByRole('table').waitFor()
    await page.getByRole('button', { name: 'Pause' }).click()
    const link = page.locator('.row-link').nth(35)
    await link.focus()
    const left = { name: await link.innerText(), box: await link.boundingBox() }
    t.ok((await page.evaluate('scrollY')) > 0)
    await page.keyboard.press('Enter')
    await region(page, 'Summary').waitFor()
    await api.record(completed(serverCall({ name: 'came_meanwhile' })))
    await page.goBack()
    await sees(t, page.getByRole('button', { name: 'Resume' }))
    const focused = page.locator(':focus')
    t.strictSame({ name: await focused.innerText(), box: await focused.boundingBox() }, left)
    await page.getByRole('link', { name: 'Overview' }).click()
    await page.getByRole('link', { name: 'Calls', exact: true }).click()
    await sees(t, page.getByRole('table', { name: 'Calls' }).getByText('came_meanwhile'), 'a new visit starts afresh')
  })

  await t.test('shows long names whole on a phone, in every list', async (t) => {
    const names = ['crm_lookup_customer_by_email', 'crm_lookup_customer_by_phone'].map((name) => `salesforce_${name}`)
    const conversationKey = 'with-long-names'
    for (const name of names) {
      await api.record(approvalRequired(serverCall({ name, conversationKey }), inMinutes(1)))
      for (const _ of 'abc') await api.record(ended(serverCall({ name, conversationKey }), { status: 'FAILED' }))
    }
    const page = await open('/', PHONE)
    for (const [route, list] of [
      ['/', region(page, 'Waiting now')],
      ['/', region(page, 'Latest failures')],
      ['/', region(page, 'Tools')],
      ['/calls', page.getByRole('table', { name: 'Calls' })],
      [`/conversation?key=${conversationKey}`, region(page, 'Run run_1')],
      ['/approvals', page.getByRole('article')],
      [`/calls?toolName=${names[1]}`, page.getByTitle('Remove this filter')],
    ]) {
      await page.goto(`${url}/#${route}`)
      t.notOk(await isClipped(list.getByText(names[1]).first()), String(list))
    }
  })

  await t.test('does not take an empty page for an empty list', async (t) => {
    const page = await open()
    await page.route(/cursor=past/, (route) => route.fulfill({ json: { calls: [], deliveries: [], nextCursor: null } }))
    for (const list of ['/calls?', '/approvals?', '/quarantine?', '/conversation?key=c1&']) {
      await page.goto(`${url}/#${list}cursor=past`)
      await page.reload()
      await sees(t, page.getByText('The list ends before it.'), list)
    }
  })

  await t.test('shows markup from events as text, and fits it on a phone', async (t) => {
    const name = `<img src=x onerror=alert(1)>${'W'.repeat(100)}`
    const details = { name, conversationKey: name, runId: name, userId: name, argumentsJson: { [name]: name } }
    const key = await api.record(ended(serverCall(details), { status: 'FAILED', endReason: name }))
    await api.record(approvalRequired(serverCall(details), inMinutes(5)))
    const page = await open('/', { viewport: { width: 360, height: 740 } })
    const conversation = `/conversation?${new URLSearchParams({ key: name })}`
    for (const route of ['/', '/calls', `/calls/${key}`, conversation, '/approvals']) {
      await page.goto(`${url}/#${route}`)
      await page.reload()
      await sees(t, page.getByText(name, { exact: true }).filter({ visible: true }), `${route.slice(0, 14)} shows it`)
      t.equal(await page.locator('main img').count(), 0)
      t.equal(await page.evaluate('document.documentElement.scrollWidth'), 360)
    }
  })
}
