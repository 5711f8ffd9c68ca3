import { text } from 'node:stream/consumers'
import type { Browser } from 'playwright-core'
import type { Test } from 'tap'
import { serverCall, submissionFor } from '../../../src/simulator/calls.ts'
import { completed, ended } from '../../../src/simulator/deliveries.ts'
import { until } from '../../fixtures/until.ts'
import { region, sees } from '../browser.ts'
import { setStage } from '../stage.ts'

export async function call(t: Test, browser: Browser): Promise<void> {
  const { api, platform, handler, open, begin, rejectResult } = await setStage(t, browser)

  await t.test('gives the execution, each attempt and the handler’s own words', async (t) => {
    const answers = [
      { status: 502, body: 'upstream connect error' },
      {
        status: 200,
        headers: { 'toolhook-outcome': 'failed' },
        body: '{"message":"Request processed","error":"Karte ung\\u00fcltig"}',
      },
    ]
    handler.respond = () => answers.shift()
    await (await begin({ name: 'sync' })).end()
    await api.record(completed(serverCall()))
    const page = await open()
    await sees(t, region(page, 'Problems').getByText('Tools failed'))
    await sees(t, region(page, 'Latest failures').getByText('Karte ungültig'), 'though the platform says COMPLETED')
    await sees(t, region(page, 'Tools').getByRole('row', { name: /sync 1 100.0%/ }))
    await page.getByRole('link', { name: 'Calls', exact: true }).click()
    await page.getByLabel('Execution').selectOption('Tool failed')
    await page.waitForURL(/execution=failed/)
    await until('one call is listed', async () => (await page.locator('tbody tr').count()) === 1)
    await page.getByRole('link', { name: 'sync' }).click()
    t.match(await region(page, 'Summary').innerText(), /^Tool failed.*Its handler said\s+Karte ungültig/s)
    t.match(await region(page, 'Execution').getByRole('listitem').allInnerTexts(), [
      /^Answered 502 after .*upstream connect error/s,
      /^Answered 200 after .*Request processed.*Karte ungültig/s,
    ])
    t.match(
      await region(page, 'Timeline').innerText(),
      /Started.*502.*upstream connect error.*200.*Karte ungültig.*Completed/s,
    )
  })

  await t.test('follows a deferred tool to its callback', async (t) => {
    handler.respond = () => ({ status: 202 })
    const { key } = await begin({ name: 'charge' })
    await api.untilCall(key, ({ execution }) => execution.state === 'deferred')
    const page = await open(`/calls/${key}`)
    await sees(t, page.getByText('Waiting for its handler to call back'))
    await api.post(`/v1/calls/${key}/result`, { error: 'the bank said no' }, { 'toolhook-outcome': 'failed' })
    await sees(t, region(page, 'Summary').getByText('the bank said no'))
  })

  await t.test(
    'gives the platform’s reason for refusing a result, and after a retry says only that it is delivered',
    async (t) => {
      const { key, applied } = await rejectResult('resultJson is over the limit')
      const page = await open(`/calls/${key}`)
      await sees(t, region(page, 'Forwarding').getByText('resultJson is over the limit'))
      await page.getByRole('button', { name: 'Retry' }).press('Enter')
      t.same((await applied).resultJson, { state: 'shipped' })
      await sees(t, region(page, 'Forwarding').getByText('Delivered'))
      t.notMatch(await page.getByRole('main').innerText(), /queued|over the limit/i)
      t.equal(await page.getByRole('list', { name: 'Attempts' }).getByRole('listitem').count(), 2)
    },
  )

  await t.test('offers no retry once the call has ended, but still gives the reason', async (t) => {
    const { call, key } = await rejectResult('the run is over')
    await api.record(ended(call, { status: 'COMPLETED' }))
    const page = await open(`/calls/${key}`)
    await sees(t, page.getByText('the run is over'))
    t.equal(await page.getByRole('button', { name: 'Retry' }).count(), 0)
  })

  await t.test('does not count asking what is pending as an attempt', async (t) => {
    const { call, key } = await begin()
    platform.misbehave('reset-after-applying', { on: 'submit', times: 1 })
    await api.submit(submissionFor(call, { state: 'shipped' }))
    const page = await open(`/calls/${key}`)
    await sees(t, region(page, 'Forwarding').getByText('Unconfirmed'))
    t.match(await region(page, 'Forwarding').innerText(), '1 attempt.')
    t.notMatch(await region(page, 'Timeline').innerText(), 'Result sent')
  })

  await t.test('asks only for a call, whatever the address holds', async (t) => {
    await sees(t, (await open('/calls/..\\stats')).getByText('No call has this key'))
  })

  await t.test('keeps the digits of large numbers, and the order of keys', async (t) => {
    const exact = '{"z":12345678901234567890123,"10":0.10000000000000000001,"2":[],"__proto__":{"error":1e400}}'
    const delivery = completed(serverCall({ name: 'exact_tool', argumentsJson: { exact: 1 } }), { exact: 1 })
    await api.record(JSON.stringify(delivery).replaceAll('{"exact":1}', exact))
    const page = await open('/calls')
    await sees(t, page.getByText('z: 12345678901234567890123, 10: 0.10000000000000000001'))
    await page.getByRole('link', { name: 'exact_tool' }).click()
    await page.getByText(delivery.eventType).click()
    for (const name of ['Arguments', 'Result', 'Raw deliveries']) {
      t.match((await region(page, name).locator('pre').innerText()).replace(/\s/g, ''), exact, name)
    }
  })

  await t.test('shows the start of a huge result, and offers the whole', async (t) => {
    const rows = Array.from({ length: 100_000 }, (_, n) => `"row" ${n}`)
    const page = await open(`/calls/${await api.record(completed(serverCall(), { rows }))}`)
    const download = page.waitForEvent('download')
    await page.getByRole('button', { name: 'Download it whole' }).click()
    t.ok((await text(await (await download).createReadStream())) === JSON.stringify({ rows }))
  })
}
