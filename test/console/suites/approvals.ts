import type { Browser } from 'playwright-core'
import type { Test } from 'tap'
import { serverCall } from '../../../src/simulator/calls.ts'
import { approvalRequired, ended } from '../../../src/simulator/deliveries.ts'
import { MINUTE } from '../../../src/support/units.ts'
import { controlClock } from '../../fixtures/clock.ts'
import { until } from '../../fixtures/until.ts'
import { isClipped, isInSight, newTab, PHONE, region, sees, stopsSeeing, tabTo } from '../browser.ts'
import { inMinutes, setStage, TOKENS } from '../stage.ts'

export async function approvals(t: Test, browser: Browser): Promise<void> {
  const PUBLIC_URL = 'https://toolhook.example'
  const { api, url, service, handler, open, begin } = await setStage(t, browser, { PUBLIC_URL })
  const hold = (order, more = {}) => begin({ name: 'refund', argumentsJson: { order, ...more } })
  const rowOf = (page, text) => page.getByRole('article').filter({ hasText: text })
  const button = (within, name) => within.getByRole('button', { name, exact: true })
  const timesRun = (order) => handler.requests.filter(({ body }) => body.call.argumentsJson.order === order).length

  await t.test('approves and denies on a phone, beside all the arguments', async (t) => {
    const lines = Array.from({ length: 40 }, (_, n) => `line ${n} ${'long'.repeat(n)}`)
    const approved = await hold('P-1', { lines, text: 'x '.repeat(25_000), payee: 'the very last value' })
    const denied = await hold('P-2', { account: 'DE\u202e21' })
    const page = await open('/approvals', { ...PHONE, token: TOKENS.dana })
    const [first, second] = [rowOf(page, 'P-1'), rowOf(page, 'P-2')]
    t.match(await first.locator('pre').innerText(), 'the very last value')
    t.notOk(await isClipped(first.locator('pre')))
    t.match(await second.locator('pre').innerText(), 'DE\\u202e21', 'a character that turns the text round is shown')
    t.equal(timesRun('P-1'), 0)
    await button(first, 'Approve').tap()
    t.same((await approved.applied).resultJson, { done: true })
    await sees(t, first.getByText('Approved by dana'))
    await second.getByLabel('Reason').fill('Refunded by phone')
    await button(second, 'Deny').tap()
    t.match((await denied.applied).resultJson, { denied: true, reason: 'Refunded by phone' })
    await sees(t, second.getByText('Denied by dana'))
    t.same([timesRun('P-1'), timesRun('P-2')], [1, 0])
  })

  await t.test('approves and denies with the keyboard alone', async (t) => {
    const [approved, denied] = [await hold('K-1'), await hold('K-2')]
    const page = await open('/', { token: TOKENS.dana })
    await tabTo(page.getByRole('link', { name: /Awaiting approval 2/ }))
    await page.keyboard.press('Enter')
    await tabTo(button(rowOf(page, 'K-1'), 'Approve'))
    await page.keyboard.press('Enter')
    await sees(t, page.locator(':focus').getByText('Approved by dana'), 'the focus goes to the outcome')
    await page.keyboard.press('Enter')
    await tabTo(rowOf(page, 'K-2').getByLabel('Reason'))
    await page.keyboard.type('Too much\n')
    t.equal((await api.call(denied.key)).execution.state, 'held', 'a stray Enter decides nothing')
    await page.keyboard.press('Tab')
    await page.keyboard.press('Space')
    t.match((await denied.applied).resultJson, { denied: true, reason: 'Too much' })
    t.same((await approved.applied).resultJson, { done: true })
  })

  await t.test('holds its rows still, and names who decided first', async (t) => {
    const [above, aimedAt] = [await hold('S-1'), await hold('S-2')]
    const page = await open('/approvals', { ...PHONE, token: TOKENS.dana })
    const approve = button(rowOf(page, 'S-2'), 'Approve')
    await approve.hover()
    const box = await approve.boundingBox()
    const denyAsEli = ({ key }) =>
      service
        .clientWith({ API_TOKEN: TOKENS.eli })
        .post(`/v1/calls/${key}/decision`, { approve: false, reason: 'No. '.repeat(200) })
    const urgent = serverCall({ name: 'more_urgent' })
    await denyAsEli(above)
    await api.record(approvalRequired(urgent, inMinutes(2)))
    await sees(t, rowOf(page, 'S-1').getByText('Denied by eli'))
    await sees(t, rowOf(page, 'more_urgent'))
    t.strictSame(await approve.boundingBox(), box, 'neither a decision above it nor an arrival has moved the button')

    await page.route(/decision$/, async (route) => {
      await denyAsEli(aimedAt)
      await route.continue()
    })
    await approve.click()
    const refusal = page.getByRole('alert').filter({ hasText: 'eli has denied this call already' })
    await sees(t, refusal)
    t.ok(await isInSight(refusal))
    await sees(t, rowOf(page, 'S-2').getByText('Denied by eli'))
    t.equal(timesRun('S-2'), 0)
    await button(page, 'Tidy up').click()
    await stopsSeeing(t, page.getByRole('article').nth(1), 'tidying clears the settled ones')
    await api.record(ended(urgent, { status: 'CANCELLED' }))
    await sees(t, rowOf(page, 'more_urgent').getByText('The call has ended.'))
  })

  await t.test('leads from a notification’s link, through signing in, to the decision', async (t) => {
    const { key, applied } = await hold('L-1')
    const page = await newTab(t, browser, PHONE)
    await page.goto((await api.call(key)).approvalUrl.replace(PUBLIC_URL, url))
    await page.getByLabel('API token').fill(TOKENS.eli)
    await page.keyboard.press('Enter')
    await sees(t, region(page, 'Arguments').getByText('L-1'))
    await button(page, 'Approve').tap()
    t.same((await applied).resultJson, { done: true })
    await sees(t, region(page, 'Timeline').getByText('Approved by eli'))
  })

  await t.test('lists live ones by deadline, and expired ones apart, to be dismissed', async (t) => {
    await hold('held for long')
    const lost = await api.record(approvalRequired(serverCall({ name: 'never_ended' }), inMinutes(1)))
    await api.record(approvalRequired(serverCall({ name: 'later' }), inMinutes(50)))
    await api.record(approvalRequired(serverCall({ name: 'sooner' }), inMinutes(20)))
    controlClock(t).advance(11 * MINUTE)
    await service.sweep()
    const page = await open('/approvals')
    const countdown = page.getByText(/^\d+m \d\ds left$/).first()
    const before = await countdown.textContent()
    await until('the countdown moves', async () => (await countdown.textContent()) !== before)
    t.match(await page.getByRole('article').allInnerTexts(), { length: 3, ...[/sooner/, /held for long/, /later/] })
    await sees(t, page.getByText('Set APPROVAL_URL'))
    await page.getByRole('link', { name: 'Expired 1' }).click()
    await button(rowOf(page, 'never_ended'), 'Dismiss').click()
    await sees(t, page.getByText('Dismissed'))
    t.equal(await page.getByRole('article').count(), 1)
    t.ok((await api.call(lost)).dismissed)
  })

  await t.test('links to APPROVAL_URL, and does not advise setting it when a link cannot be filled in', async (t) => {
    const { api, open } = await setStage(t, browser, { APPROVAL_URL: 'https://app.example/{runId}' })
    await api.record(approvalRequired(serverCall({ runId: undefined }), inMinutes(5)))
    const page = await open('/approvals')
    await sees(t, page.getByText('lacks a value that its link needs'))
    t.equal(await page.getByText('APPROVAL_URL').count(), 0)
    await api.record(approvalRequired(serverCall(), inMinutes(5)))
    t.equal(await page.getByRole('link', { name: 'Review' }).getAttribute('href'), 'https://app.example/run_1')
  })
}
