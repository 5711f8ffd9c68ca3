import { text } from 'node:stream/consumers'
import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { launchService } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { newTab, region, sees, stopsSeeing, testInChromium } from './browser.ts'

const { API_TOKEN } = CREDENTIALS
const API_READ_TOKEN = 'a-read-only-token-for-the-tests'
const inMinutes = (minutes) => new Date(Date.now() + minutes * 60_000)

testInChromium(t, 'the pages of the console', async (t, browser) => {
  const platform = await during(t, Platform.start())
  const APPROVAL_URL = 'https://approvals.example/review'
  const service = await during(t, launchService({ ...platform.settings, API_READ_TOKEN, APPROVAL_URL }))
  const { api, url } = service

  async function open(t, route = '/', { token = API_TOKEN, ...options } = {}) {
    const page = await newTab(t, browser, options)
    await page.goto(`${url}/#token=${token}`)
    await page.goto(`${url}/#${route}`)
    return page
  }

  async function rejectedResult() {
    const call = clientCall()
    const applied = platform.awaitResult(call)
    const key = await api.record(started(call))
    platform.misbehave('reject', { on: 'submit', times: 1 })
    await api.submit(submissionFor(call, { state: 'shipped' }))
    return { call, key, applied }
  }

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
    await page.goto(`${url}/#token=${API_TOKEN}`)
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

  await t.test('says what an agent is waiting for, and why a tool failed', async (t) => {
    const failing = serverCall({ name: 'track_shipment' })
    const resultJson = { error: { message: 'the carrier answered 502' } }
    await api.record(started(clientCall({ name: 'check_stock' })))
    await api.record(ended(failing, { status: 'FAILED', resultJson, executionTimeMs: 1500 }))
    const page = await open(t)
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

  await t.test('keeps filters in the address', async (t) => {
    const name = 'a tool & more?=#'
    const [failed, running] = [serverCall({ name }), serverCall({ name })]
    await api.record(ended(failed, { status: 'FAILED', endReason: 'out of paper' }))
    await api.record(started(running))
    const page = await open(t, '/calls')
    const hasRows = (count) => until(`${count} rows`, async () => (await page.locator('tbody tr').count()) === count)
    await page.getByLabel('Value to find').fill(name)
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
    const page = await open(t, '/calls?limit=1')
    await page.getByRole('link', { name: 'Next page' }).click()
    await page.getByRole('link', { name: 'second_step' }).click()
    await page.getByRole('link', { name: 'View conversation' }).click()
    const bars = region(page, 'Run run_1').locator('i')
    const [first, second] = [await bars.nth(0).boundingBox(), await bars.nth(1).boundingBox()]
    t.ok(Math.abs(second.x - first.x - first.width) < 1, 'one bar starts where the other ends')
    t.equal(Math.round(second.width / first.width), 3, 'and is three times as long')
  })

  await t.test('lists approvals by deadline, counting down', async (t) => {
    await api.record(approvalRequired(serverCall({ name: 'later' }), inMinutes(30)))
    await api.record(approvalRequired(serverCall({ name: 'sooner' }), inMinutes(10)))
    const page = await open(t, '/approvals')
    const countdown = page.getByText(/^\d+m \d\ds left$/).first()
    const before = await countdown.textContent()
    await until('the countdown moves', async () => (await countdown.textContent()) !== before)
    t.match(await page.getByRole('article').allInnerTexts(), [/sooner/, /later/])
    t.equal(await page.getByRole('link', { name: 'Review' }).first().getAttribute('href'), APPROVAL_URL)
  })

  await t.test('holds the list of calls still while it is paused', async (t) => {
    const page = await open(t, '/calls')
    await page.getByRole('table').waitFor()
    await page.getByRole('button', { name: 'Pause' }).click()
    await api.record(approvalRequired(serverCall({ name: 'held_back' }), inMinutes(5)))
    const { byStatus } = await api.stats()
    await sees(t, page.getByRole('link', { name: `Approvals ${byStatus.REQUIRES_CONFIRMATION}` }), 'the tally moves on')
    t.equal(await page.getByText('held_back').count(), 0)
    await page.getByRole('button', { name: 'Resume' }).click()
    await sees(t, page.getByText('held_back'))
  })

  await t.test('retries a rejected result', async (t) => {
    const { key, applied } = await rejectedResult()
    const page = await open(t, `/calls/${key}`)
    await sees(t, page.getByText('The platform refused the result.'))
    await page.getByRole('button', { name: 'Retry' }).press('Enter')
    t.same((await applied).resultJson, { state: 'shipped' })
    await sees(t, region(page, 'Forwarding').getByText('The platform took the result.'))
    t.equal(await page.getByRole('list', { name: 'Attempts' }).getByRole('listitem').count(), 2)
  })

  await t.test('offers no retry once the call has ended', async (t) => {
    const { call, key } = await rejectedResult()
    await api.record(ended(call, { status: 'TIMED_OUT' }))
    const page = await open(t, `/calls/${key}`)
    await sees(t, page.getByText('The platform refused the result.'))
    t.equal(await page.getByRole('button', { name: 'Retry' }).count(), 0)
  })

  await t.test('does not count asking what is pending as an attempt', async (t) => {
    const call = clientCall()
    platform.awaitResult(call)
    const key = await api.record(started(call))
    platform.misbehave('reset-after-applying', { on: 'submit', times: 1 })
    await api.submit(submissionFor(call, { state: 'shipped' }))
    const page = await open(t, `/calls/${key}`)
    await sees(t, region(page, 'Forwarding').getByText('Unconfirmed'))
    t.match(await region(page, 'Forwarding').innerText(), '1 attempt.')
    t.notMatch(await region(page, 'Timeline').innerText(), 'Result sent')
  })

  await t.test('does not take an empty page for an empty list', async (t) => {
    const page = await open(t)
    // The service gives such a page only after a long search.
    await page.route(/runId=rare/, (route) => route.fulfill({ json: { calls: [], nextCursor: 'further' } }))
    await page.goto(`${url}/#/calls?runId=rare`)
    await sees(t, page.getByText('There may be more on the next page.'))
    await page.route(/cursor=past/, (route) => route.fulfill({ json: { calls: [], deliveries: [], nextCursor: null } }))
    for (const list of ['/approvals?', '/quarantine?', '/conversation?key=c1&']) {
      await page.goto(`${url}/#${list}cursor=past`)
      await page.reload()
      await sees(t, page.getByText('The list ends before it.'), list)
    }
  })

  await t.test('asks only for a call, whatever the address holds', async (t) => {
    await sees(t, (await open(t, '/calls/..\\stats')).getByText('No call has this key'))
  })

  await t.test('tells a read-only token why it cannot write', async (t) => {
    const { key } = await rejectedResult()
    const page = await open(t, `/calls/${key}`, { token: API_READ_TOKEN })
    await page.getByRole('button', { name: 'Retry' }).click()
    await sees(t, page.getByRole('alert').getByText('Your token is read-only.'))
  })

  await t.test('shows markup from events as text, and fits it on a phone', async (t) => {
    const name = `<img src=x onerror=alert(1)>${'W'.repeat(100)}`
    const details = { name, conversationKey: name, runId: name, userId: name, argumentsJson: { [name]: name } }
    const key = await api.record(ended(serverCall(details), { status: 'FAILED', endReason: name }))
    await api.record(approvalRequired(serverCall(details), inMinutes(5)))
    const page = await open(t, '/', { viewport: { width: 360, height: 740 } })
    const conversation = `/conversation?${new URLSearchParams({ key: name })}`
    for (const route of ['/', '/calls', `/calls/${key}`, conversation, '/approvals']) {
      await page.goto(`${url}/#${route}`)
      await page.reload()
      await sees(t, page.getByText(name, { exact: true }).filter({ visible: true }), `${route.slice(0, 14)} shows it`)
      t.equal(await page.locator('main img').count(), 0)
      t.equal(await page.evaluate('document.documentElement.scrollWidth'), 360)
    }
  })

  await t.test('keeps the digits of large numbers, and the order of keys', async (t) => {
    const exact = '{"z":12345678901234567890123,"10":0.10000000000000000001,"2":[],"__proto__":{"error":1e400}}'
    const delivery = completed(serverCall({ name: 'exact_tool', argumentsJson: { exact: 1 } }), { exact: 1 })
    await api.record(JSON.stringify(delivery).replaceAll('{"exact":1}', exact))
    const page = await open(t, '/calls')
    await sees(t, page.getByText('z: 12345678901234567890123, 10: 0.10000000000000000001'))
    await page.getByRole('link', { name: 'exact_tool' }).click()
    await page.getByText(delivery.eventType).click()
    for (const name of ['Arguments', 'Result', 'Raw deliveries']) {
      t.match((await region(page, name).locator('pre').innerText()).replace(/\s/g, ''), exact, name)
    }
  })

  await t.test('shows the start of a huge result, and offers the whole', async (t) => {
    const rows = Array.from({ length: 100_000 }, (_, n) => `"row" ${n}`)
    const page = await open(t, `/calls/${await api.record(completed(serverCall(), { rows }))}`)
    const download = page.waitForEvent('download')
    await page.getByRole('button', { name: 'Download it whole' }).click()
    t.ok((await text(await (await download).createReadStream())) === JSON.stringify({ rows }))
  })

  await t.test('replays and discards what is in quarantine, across a restart', async (t) => {
    const { payload, ...envelope } = started(serverCall({ name: 'wrapped_tool' }))
    await api.deliver({ ...envelope, wrapped: payload })
    await api.deliver('<b>tool_call</b>, but no JSON')
    const page = await open(t, '/quarantine')
    const { deliveries } = await api.read('/v1/quarantine')
    for (const { reason } of deliveries) await sees(t, page.getByRole('heading', { name: reason }))

    await service.kill()
    await sees(t, page.getByText('What you see may be out of date.'))
    await service.restart({ ENVELOPE_PAYLOAD: '/wrapped' })
    await stopsSeeing(t, page.getByText('What you see may be out of date.'), 'it reconnects by itself')

    await page.getByRole('button', { name: 'Replay all' }).click()
    await sees(t, page.getByText('Replayed 1 delivery. 1 still cannot be read.'))
    t.equal((await api.calls({ toolName: 'wrapped_tool' })).length, 1)
    await stopsSeeing(t, page.getByRole('article').nth(1), 'the replayed one leaves')
    const methods = []
    page.on('request', (request) => methods.push(request.method()))
    await page.getByRole('button', { name: 'Discard' }).dblclick()
    await page.waitForResponse(/v1\/quarantine\?/)
    t.notOk(methods.includes('DELETE'), 'a double click only asks')
    t.equal((await api.stats()).quarantined, 1, 'and discards nothing')
    await page.getByRole('button', { name: 'Discard for good?' }).click()
    await sees(t, page.getByText('Quarantine is empty'))
  })
})
