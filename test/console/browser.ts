import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core'
import type { Test } from 'tap'
import { during, testNeeding } from '../fixtures/suites.ts'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']

const executablePath =
  process.env.CHROMIUM_PATH ||
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((dir) => NAMES.map((name) => join(dir, name)))
    .find(existsSync)

export function testInChromium(
  t: Test,
  name: string,
  suite: (t: Test, browser: Browser) => Promise<void>,
): Promise<unknown> {
  const need = { program: 'Chromium (on PATH, or at CHROMIUM_PATH)', isInstalled: executablePath !== undefined }
  return testNeeding(t, need, name, async (t) => suite(t, await during(t, chromium.launch({ executablePath }))))
}

/**
 * A tab in a fresh profile. The test fails if the page throws, breaks its Content-Security-Policy or opens a dialog.
 */
export async function newTab(t: Test, browser: Browser, options?: BrowserContextOptions): Promise<Page> {
  const page = await (await during(t, browser.newContext({ hasTouch: true, ...options }))).newPage()
  page.on('pageerror', (error) => t.fail(`The page threw: ${error.message}`))
  page.on('dialog', (dialog) => t.fail(`A script opened a dialog: ${dialog.message()}`))
  page.on('console', (message) => {
    if (/Content.Security.Policy/i.test(message.text())) t.fail(message.text())
  })
  return page
}

/** Passes once the element shows. */
export async function sees(t: Test, element: Locator, message = String(element)): Promise<void> {
  await element.first().waitFor()
  t.pass(message)
}

export async function stopsSeeing(t: Test, element: Locator, message: string): Promise<void> {
  await element.waitFor({ state: 'detached' })
  t.pass(message)
}

export function region(page: Page, name: string): Locator {
  return page.getByRole('region', { name, exact: true })
}

export const PHONE = { viewport: { width: 390, height: 740 } }

/** Whether all of the element is on the screen, with nothing over it. */
export function isInSight(element: Locator): Promise<boolean> {
  return element.evaluate((shown) => {
    const { left, right, top, bottom } = shown.getBoundingClientRect()
    return [top + 2, bottom - 2].every((y) => shown.contains(document.elementFromPoint((left + right) / 2, y)))
  })
}

/** Whether any of the text is cut off, by the element or by what is around it. */
export function isClipped(element: Locator): Promise<boolean> {
  return element.evaluate((shown) => {
    for (let box = shown; box !== document.body; box = box.parentElement) {
      const overflows = box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 1
      if (overflows && getComputedStyle(box).overflow !== 'visible') return true
    }
    return document.documentElement.scrollWidth > innerWidth
  })
}

/** Presses Tab until the element has the focus. */
export async function tabTo(element: Locator): Promise<void> {
  await element.waitFor()
  for (let presses = 0; !(await element.evaluate((wanted) => wanted === document.activeElement)); presses++) {
    if (presses === 40) throw new Error(`Tab does not reach ${element}`)
    await element.page().keyboard.press('Tab')
  }
}
