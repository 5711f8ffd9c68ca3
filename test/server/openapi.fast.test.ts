import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import t from 'tap'
import { startInProcess } from '../fixtures/in-process.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during } from '../fixtures/suites.ts'

const REDOCLY = resolve(import.meta.dirname, '../../node_modules/.bin/redocly')
const OFFLINE = ['REDOCLY_TELEMETRY=off', 'REDOCLY_SUPPRESS_UPDATE_NOTICE=true']

t.test(
  "Redocly's strict rules find nothing in the OpenAPI document, such as a missing or repeated operationId",
  async (t) => {
    const { api } = await during(t, startInProcess())
    const file = join(scratchDir(), 'openapi.json')
    writeFileSync(file, (await api.get('/openapi.json')).text)
    // A probe has no 4xx to give.
    const rules = ['--extends=recommended-strict', '--skip-rule=operation-4xx-response']
    const command = ['-i', `PATH=${process.env.PATH}`, ...OFFLINE, REDOCLY, 'lint', ...rules, '--format=json', file]
    const { status, stdout } = spawnSync('env', command, { encoding: 'utf8' })
    t.strictSame({ status, problems: JSON.parse(stdout).problems }, { status: 0, problems: [] })
  },
)
