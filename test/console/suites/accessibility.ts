import axe from 'axe-core'
import type { Browser, Page } from 'playwright-core'
import type { Test } from 'tap'
import { serverCall } from '../../../src/simulator/calls.ts'
import { approvalRequired, started } from '../../../src/simulator/deliveries.ts'
import { PHONE } from '../browser.ts'
import { inMinutes, setStage } from '../stage.ts'

export async function violationsOn(page: Page): Promise<string[]> {
  await page.evaluate(`if (!window.axe) { ${axe.source} }`)
  const { violations }: axe.AxeResults = await page.evaluate("axe.run({ resultTypes: ['violations'] })")
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
  )
}

/** The controls that a round of Tab does not reach, or reaches unseen. */
async function missedByTab(page: Page): Promise<string[]> {
  const missed = await page.evaluateHandle(() => {
    const controls = document.querySelectorAll('main :is(a[href], button, input, select, summary):not(:disabled)')
    return new Set([...controls].filter((control) => control.checkVisibility({ visibilityProperty: true })))
  })
  const noteFocus = (missed) => {
    const focused = document.activeElement
    const [{ left, right, top, bottom } = focused.getBoundingClientRect()] = focused.getClientRects()
    const isSeen = focused.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2))
    if (isSeen && getComputedStyle(focused).outlineStyle !== 'none') missed.delete(focused)
    return missed.size > 0 && focused.closest('main') !== null
  }
  await page.getByRole('main').focus()
  do await page.keyboard.press('Tab')
  while (await missed.evaluate(noteFocus))
  return missed.evaluate((missed) => [...missed].map(({ outerHTML }) => outerHTML))
}

export async function accessibility(t: Test, browser: Browser): Promise<void> {
  const { api, url, handler, open, begin, rejectResult } = await setStage(t, browser)
  const empty = await open()
  await empty.getByText('No tool calls yet').waitFor()
  t.strictSame(await violationsOn(empty), [], 'the empty console')
  await empty.getByRole('button', { name: 'Sign out' }).click()
  await empty.getByLabel('API token').waitFor()
  t.strictSame(await violationsOn(empty), [], 'signing in')

  handler.respond = () => ({ status: 422, body: { error: 'no such card' } })
  const conversationKey = 'c1'
  const failed = await (await begin({ name: 'charge', conversationKey })).end()
  const held = await begin({ name: 'refund', conversationKey })
  const rejected = await rejectResult()
  await api.record(started(serverCall({ conversationKey }), inMinutes(-60)))
  await api.record(approvalRequired(serverCall(), inMinutes(-5)))
  const { payload, ...envelope } = started(serverCall())
  await api.deliver({ ...envelope, parcel: { inside: payload } })

  const pages = [
    ['/', 'no such card'],
    ['/calls?status=FAILED&toolName=charge', 'no such card'],
    [`/calls/${failed}`, 'Its handler said'],
    [`/calls/${held.key}`, 'Decision due'],
    [`/calls/${rejected.key}`, 'Retry'],
    [`/conversation?key=${conversationKey}`, 'not to scale'],
    ['/approvals', 'Deny'],
    ['/approvals?overdue=true', 'decided there'],
    ['/quarantine', 'What to do'],
  ]
  for (const [name, options] of [
    ['wide and light', { colorScheme: 'light' }],
    ['narrow and dark', { colorScheme: 'dark', ...PHONE }],
  ]) {
    await t.test(name, async (t) => {
      const page = await open('/', options)
      for (const [route, text] of pages) {
        await page.goto(`${url}/#${route}`)
        await page.getByText(text).first().waitFor()
        await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' })
        t.strictSame(await violationsOn(page), [], route)
        t.strictSame(await missedByTab(page), [], 'and Tab reaches every control, in sight and outlined')
      }
    })
  }
}
