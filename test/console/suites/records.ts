import { text } from 'node:stream/consumers'
import type { Browser } from 'playwright-core'
import type { Test } from 'tap'
import { serverCall } from '../../../src/simulator/calls.ts'
import { completed, ended, started } from '../../../src/simulator/deliveries.ts'
import { unavailable } from '../../../src/store/contract.ts'
import { jsonLines } from '../../cli/fixtures.ts'
import { until } from '../../fixtures/until.ts'
import { sees, stopsSeeing } from '../browser.ts'
import { setStage, TOKENS } from '../stage.ts'
import { violationsOn } from './accessibility.ts'

export async function records(t: Test, browser: Browser): Promise<void> {
  const { api, service, open, begin } = await setStage(t, browser, { REDACT: 'card' })
  const ada = { userId: 'ada', name: 'track', argumentsJson: { order: 'A-17' } }
  const first = serverCall({ ...ada, id: 'call_first', conversationKey: 'c-first' })
  const key = await api.record(completed(first))
  await api.record(ended(serverCall(ada), { status: 'FAILED' }))
  await api.record(started(serverCall({ conversationKey: undefined, argumentsJson: { note: 'ask ada' } })))

  const page = await open('/calls')
  const box = page.getByLabel('Search', { exact: true })
  const button = (name) => page.getByRole('button', { name, exact: true })
  const shows = (hash, rows) =>
    until(
      `${hash} has ${rows} rows`,
      async () => page.url().endsWith(hash) && (await page.locator('tbody tr').count()) === rows,
    )

  await t.test('one box takes an id of any kind, or text', async (t) => {
    for (const [typed, filter, rows] of [
      ['call_first', 'toolCallId=call_first', 1],
      [' c-first ', 'conversationKey=c-first', 1],
      ['a-17', 'q=a-17', 2],
      ['ada', 'userId=ada', 2],
    ]) {
      await open('/calls')
      await box.fill(typed)
      await box.press('Enter')
      t.ok(await shows(`?${filter}`, rows), filter)
    }
    await button('Search for it as text instead').click()
    await shows('?q=ada', 1)
    await box.fill(key)
    await box.press('Enter')
    await page.getByRole('link', { name: 'ada', exact: true }).click()
    t.ok(await shows('?userId=ada', 2), "a key opens its call, whose user leads to that user's calls")
    await open('/')
    await page.getByRole('link', { name: 'No conversation' }).click()
    t.ok(await shows('?anomaly=no_conversation', 1))
  })

  await t.test('what was typed is never left out', async (t) => {
    await open('/calls')
    await box.fill('track')
    await page.getByLabel('Status', { exact: true }).selectOption('Failed')
    await shows('?status=FAILED&toolName=track', 1)
    await page.getByLabel('Time', { exact: true }).selectOption('Last hour')
    await shows('&since=1h', 1)
    await page.getByLabel('Time', { exact: true }).selectOption('Between…')
    await page.getByLabel('Before').pressSequentially('01')
    await button('Apply').click()
    t.ok(
      await page.getByLabel('Before').evaluate((input) => input === document.activeElement),
      'half a time is refused',
    )
    await page.getByLabel('Before').fill('2020-01-02T03:04')
    await page.getByLabel('Kind of tool').selectOption('Server tools')
    await sees(t, page.getByText('No call matches'))
    t.match(page.url(), /isClientTool=false&until=2020-01-0/)
    t.strictSame(await violationsOn(page), [])
  })

  await t.test('Export saves the view, and nothing that was cut off', async (t) => {
    await open('/calls?status=COMPLETED', { token: TOKENS.reader })
    await box.fill('ada')
    const [download] = await Promise.all([page.waitForEvent('download'), button('Export').click()])
    t.strictSame(jsonLines(await text(await download.createReadStream())), [await api.call(key)])
    t.ok(await button('Erase user…').isDisabled())

    const { finder } = service.app
    const { pages } = finder
    const failure = Promise.withResolvers()
    t.capture(finder, 'pages', async function* (...args) {
      yield* pages.apply(this, args)
      await failure.promise
    })
    await Promise.all([page.waitForResponse(/v1\/export/), button('Export').click()])
    failure.reject(unavailable('it has gone'))
    await sees(t, page.getByText('The export was cut off'))
  })

  await t.test('a search shows that it is still going, until it has a page', async (t) => {
    for (let n = 0; n < 11; n++) await api.deliver(Array.from({ length: 500 }, () => completed(serverCall())))
    await api.record(completed(serverCall(ada)))
    await open('/')
    const gate = Promise.withResolvers()
    await page.route(/cursor=/, (route) => gate.promise.then(() => route.continue()))
    await page.evaluate("location.hash = '#/calls?q=A-17'")
    await sees(t, page.getByText('Still searching older calls: 1 found so far'))
    gate.resolve()
    await shows('?q=A-17', 3)
    await stopsSeeing(t, page.getByText('Still searching'), 'until it is done')
    await api.record(completed(serverCall(ada)))
    await button('Search again').click()
    await shows('?q=A-17', 4)
  })

  await t.test('Erase says how many calls will go, and asks first', async (t) => {
    await open('/calls?userId=ada&status=FAILED')
    const question = page.getByRole('dialog', { name: 'Erase 4 calls?' })
    await button('Erase user…').click()
    await question.waitFor()
    t.strictSame(await violationsOn(page), [])
    await page.keyboard.press('Enter')
    await stopsSeeing(t, question, 'the keyboard starts on Cancel')
    t.equal((await api.calls({ userId: 'ada' })).length, 4)
    await button('Erase user…').click()
    await button('Erase for good').click()
    await sees(t, page.getByText('Erased 4 calls.'))
    await sees(t, page.getByText('No call matches'))
    t.strictSame(await api.calls({ userId: 'ada' }), [])
  })

  await t.test('an approver reveals a held call, until it is decided', async (t) => {
    const held = await begin({ name: 'refund', argumentsJson: { card: 'real-number' } })
    await open(`/calls/${held.key}`, { token: TOKENS.reader })
    t.ok(await button('Reveal').isDisabled())
    await open('/approvals', { token: TOKENS.dana })
    await sees(t, page.getByText('"[redacted]"'))
    await button('Reveal').click()
    await sees(t, page.getByText('real-number'))
    t.match(
      service.logs.filter(({ action }) => action === 'reveal'),
      [{ by: 'dana' }],
    )
    t.strictSame(await violationsOn(page), [])
    await button('Approve').click()
    await stopsSeeing(t, page.getByText('real-number'), 'it is masked again')
  })

  await t.test('an operator is told why quarantined bodies are hidden', async (t) => {
    await api.deliver({ toolCall: 'real-number' })
    await open('/quarantine', { token: TOKENS.dana })
    await sees(t, page.getByText('Its body is hidden.'))
    await sees(t, page.getByText('only API_TOKEN sees their bodies'))
    t.equal(await page.getByRole('alert').count(), 0)
  })
}
