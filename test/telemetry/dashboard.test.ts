// Each query of the Grafana dashboard, on a real Prometheus that scrapes the demo.
import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import dashboard from '../../deploy/grafana/dashboard.json' with { type: 'json' }
import { startDemo } from '../../src/simulator/demo/start-demo.ts'
import { MINUTE } from '../../src/support/units.ts'
import { freePort } from '../fixtures/free-port.ts'
import { Program } from '../fixtures/program.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during, testNeeding } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'

const PROMETHEUS = { program: 'prometheus', isInstalled: spawnSync('prometheus', ['--version']).status === 0 }
/** Not the usual name, so that a query which assumes that finds nothing. */
const JOB = 'hooks'

/** It is scraping before the demo starts, since a rate misses whatever came before the first scrape. */
async function startScrapedDemo(t) {
  const [cwd, demoPort, address] = [scratchDir(), await freePort(), `127.0.0.1:${await freePort()}`]
  const job = {
    job_name: JOB,
    scrape_interval: '500ms',
    authorization: { credentials_file: 'token' },
    static_configs: [{ targets: [`127.0.0.1:${demoPort}`] }],
  }
  writeFileSync(join(cwd, 'prometheus.yml'), JSON.stringify({ scrape_configs: [job] }))
  const args = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', `--web.listen-address=${address}`]
  const prometheus = await during(t, new Program({ command: 'prometheus', args, cwd }))
  async function ask(path, query) {
    const response = await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(query)}`)
    const { data, error } = await response.json()
    if (error) throw new Error(error)
    return data
  }
  await prometheus.until('it scrapes', async () => (await ask('query', { query: 'up' })).result.length)
  const demo = await startDemo(demoPort, scratchDir())
  t.teardown(() => demo[Symbol.asyncDispose]())
  writeFileSync(join(cwd, 'token'), demo.token)
  return ask
}

testNeeding(t, PROMETHEUS, 'the dashboard', async (t) => {
  const ask = await startScrapedDemo(t)
  const targets = dashboard.panels.flatMap(({ title, targets = [] }) => targets.map((each) => ({ title, ...each })))

  for (const { title, expr, legendFormat = '' } of targets) {
    const query = expr.replaceAll('$job', JOB).replaceAll('$__rate_interval', '5m')
    await ask('query', { query })
    const series = await until(
      `${title} has data: ${query}`,
      async () => (await ask('query', { query })).result.find(({ value }) => Number.isFinite(Number(value[1]))),
      { timeoutMs: 2 * MINUTE, intervalMs: 250 },
    )
    const inLegend = Array.from(legendFormat.matchAll(/\{\{(\w+)\}\}/g), ([, label]) => label)
    t.strictSame(
      inLegend.filter((label) => !series.metric[label]),
      [],
      `${title} has data, with its legend's labels`,
    )
  }

  const [, metric, label] = /^label_values\((\w+), (\w+)\)$/.exec(dashboard.templating.list[1].query)
  t.strictSame(await ask(`label/${label}/values`, { 'match[]': metric }), [JOB], 'the job is offered')

  const scraped = await ask('label/__name__/values', { 'match[]': '{__name__=~"toolhook_.*"}' })
  const isShown = (name) => /_(sum|count)$/.test(name) || targets.some(({ expr }) => expr.includes(`${name}{`))
  t.strictSame(
    scraped.filter((name) => !isShown(name)),
    [],
    'no metric is left out',
  )
})
