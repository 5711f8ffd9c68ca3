import { gzipSync } from 'node:zlib'
import type { Browser } from 'playwright-core'
import type { Test } from 'tap'
import { serverCall } from '../../../src/simulator/calls.ts'
import { approvalRequired } from '../../../src/simulator/deliveries.ts'
import { serveOnLoopback } from '../../../src/simulator/loopback-server.ts'
import { during } from '../../fixtures/suites.ts'
import { newTab, sees } from '../browser.ts'
import { inMinutes, setStage, TOKENS } from '../stage.ts'

export async function access(t: Test, browser: Browser): Promise<void> {
  const { api, url, open, begin, rejectResult } = await setStage(t, browser)

  await t.test('asks for the token once, and keeps it out of every address', async (t) => {
    const page = await newTab(t, browser)
    const addresses = []
    page.on('request', (request) => addresses.push(request.url()))
    await page.goto(url)
    for (const [token, answer] of [
      ['not-the-token-at-all', 'does not accept that token'],
      [TOKENS.metrics, 'METRICS_TOKEN opens only /metrics'],
      ['“curly-quoted”', 'Copy it again'],
      [` ${TOKENS.admin} `, 'No tool calls yet'],
    ]) {
      await page.getByLabel('API token').fill(token)
      await page.keyboard.press('Enter')
      await sees(t, page.getByText(answer))
    }
    await page.reload()
    await sees(t, page.getByText(`${url}/webhooks`), 'still signed in, and told what to do next')
    t.same(
      addresses.filter((address) => address.includes(TOKENS.admin) || !address.startsWith(url)),
      [],
    )
    const second = await page.context().newPage()
    await second.goto(url)
    await second.getByText('No tool calls yet').waitFor()
    await page.getByRole('button', { name: 'Sign out' }).click()
    await sees(t, second.getByLabel('API token'), 'another tab is signed out too')
    await page.reload()
    await sees(t, page.getByLabel('API token'), 'signing out forgets it')
  })

  await t.test('takes a token from a link, and out of the address bar', async (t) => {
    const page = await newTab(t, browser)
    await page.goto(`${url}/#token=${TOKENS.reader}`)
    await sees(t, page.getByText('No tool calls yet'))
    t.equal(page.url(), `${url}/#/`)
    await page.goto(`${url}/#token=a-token-of-an-earlier-demo`)
    await sees(t, page.getByRole('status').getByText('does not accept that token'))
    await page.reload()
    await sees(t, page.getByText('Read-only'), 'an outdated link leaves the sign-in as it was')
    const other = await newTab(t, browser)
    await other.goto(`${url}/#token=${TOKENS.admin}”`)
    await sees(t, other.getByRole('alert').getByText('Copy it again'), 'a link that was copied with its quote')
  })

  await t.test('follows the system’s theme until it is switched, and remembers that', async (t) => {
    const page = await newTab(t, browser, { colorScheme: 'dark' })
    const red = async () =>
      Number((await page.evaluate('getComputedStyle(document.body).backgroundColor')).match(/\d+/))
    await page.goto(`${url}/#token=${TOKENS.admin}`)
    t.ok((await red()) < 50, 'dark')
    await page.getByRole('button', { name: 'Switch theme' }).click()
    await page.reload()
    t.ok((await red()) > 200, 'light')
  })

  await t.test('loads under 100 kB, gzipped', async (t) => {
    const page = await newTab(t, browser)
    const bodies = []
    page.on('response', (response) => bodies.push(response.body()))
    await page.goto(url)
    await page.getByLabel('API token').waitFor()
    const bytes = (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length, 0)
    t.ok(bytes < 100_000, `${bytes} bytes in ${bodies.length} files`)
  })

  await t.test('works behind a path prefix', async (t) => {
    const proxy = await during(
      t,
      serveOnLoopback(async ({ path, headers: { authorization = '' } }) => {
        if (!path.startsWith('/ops/')) return { status: 404 }
        if (path.endsWith('/v1/stream')) return 'hang'
        const answer = await fetch(url + path.slice('/ops'.length), { headers: { authorization } })
        return { headers: Object.fromEntries(answer.headers), status: answer.status, body: await answer.text() }
      }),
    )
    const page = await newTab(t, browser)
    await page.goto(`${proxy.url}/ops/#token=${TOKENS.admin}`)
    await sees(t, page.getByText(`${proxy.url}/ops/webhooks`))
    await page.getByRole('link', { name: 'API reference' }).click()
    await page.getByRole('button', { name: 'Authorize' }).click()
    await page.getByLabel('auth-bearer-value').fill(TOKENS.admin)
    await page.keyboard.press('Enter')
    await page.getByRole('button', { name: 'Close' }).first().click()
    await page.locator('[data-path="/v1/stats"]').click()
    await page.getByRole('button', { name: 'Try it out' }).click()
    await page.getByRole('button', { name: 'Execute' }).click()
    await sees(t, page.locator('.live-responses-table').getByText('oldestQueuedAt'), 'and so does trying a route')
  })

  await t.test('lists every route at /docs, without a token', async (t) => {
    const { paths } = await api.read('/openapi.json')
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => method.toUpperCase() + path),
    )
    const page = await newTab(t, browser)
    await page.goto(`${url}/docs`)
    await page.locator('.opblock-post [data-path="/webhooks"]').click()
    await sees(t, page.getByText('"eventType"'), 'with the fields of a request')
    await sees(t, page.getByText('"callKey"'), 'and of its answer')
    const submit = page.locator('#operations-Results-submitResults')
    await submit.locator('.opblock-summary-path').click()
    for (const needed of [
      /empty or absent one FAILED/,
      /x-on-behalf-of/,
      /already_submitted: The call has a result/,
      /"found": true/,
    ])
      await sees(t, submit.getByText(needed), `and for a result, ${needed.source}`)
    const shown = await page.locator('.opblock-summary-method, .opblock-summary-path').allTextContents()
    t.same(
      shown
        .join('')
        .split(/(?=GET|POST|PUT|PATCH|DELETE)/)
        .sort(),
      routes.sort(),
    )
  })

  await t.test('disables what a role cannot do, and says why', async (t) => {
    const { key } = await rejectResult()
    await begin({ name: 'refund' })
    await api.record(approvalRequired(serverCall(), inMinutes(-1)))
    await api.deliver('no JSON')
    const writes = [
      [`/calls/${key}`, 'Retry'],
      ['/approvals', 'Approve'],
      ['/approvals', 'Deny'],
      ['/approvals?overdue=true', 'Dismiss'],
      ['/quarantine', 'Replay all'],
      ['/quarantine', 'Discard'],
    ]
    for (const [token, greeting, why, expected] of [
      [TOKENS.reader, 'Read-only', 'Your token is read-only.', []],
      [
        TOKENS.dana,
        'Signed in as dana',
        'Only API_TOKEN may discard or erase.',
        ['Retry', 'Approve', 'Deny', 'Dismiss', 'Replay all'],
      ],
    ]) {
      const page = await open('/', { token })
      await page.getByText(greeting, { exact: true }).waitFor()
      const enabled = []
      for (const [route, name] of writes) {
        await page.goto(`${url}/#${route}`)
        if (await page.getByRole('button', { name, exact: true }).isEnabled()) enabled.push(name)
      }
      t.strictSame(enabled, expected, greeting)
      await sees(t, page.getByText(why))
    }
  })
}
