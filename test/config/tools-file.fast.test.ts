import { readFileSync } from 'node:fs'
import t from 'tap'
import { loadTools } from '../../src/config/load-tools.ts'
import { parseSettings } from '../../src/config/parse-settings.ts'
import { SetupError } from '../../src/support/errors.ts'
import { MINUTE } from '../../src/support/units.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { toolsFile } from '../tools/running.ts'

const BASE = { ...CREDENTIALS, UPSTREAM_URL: 'http://platform', UPSTREAM_API_KEY: 'a-key', TOOL_CONCURRENCY: '7' }
const load = async (settings) => loadTools(parseSettings({ ...BASE, ...settings }))
const read = (text) => load({ TOOLS_FILE: toolsFile(text) })
const plain = (tool) => tool && { ...tool, url: tool.url.href }

const YAML = `# Our tools
refund:
  url: http://billing/tools
  approval: true # held
  show: [amount, größe]
  timeout: 2m
  concurrency: 4
crm_*: &crm
  url: http://crm/tools
  idempotent: true
crm_delete:
  <<: *crm
  approval: true
  approvalTimeout: 90s
crm_local: null
`
const DEFAULTS = { idempotent: false, timeoutMs: MINUTE, concurrency: 7, approvalTimeoutMs: null, show: [] }
const CRM = { ...DEFAULTS, url: 'http://crm/tools', idempotent: true }
const REFUND = { url: 'http://billing/tools', timeoutMs: 2 * MINUTE, concurrency: 4, approvalTimeoutMs: 4 * MINUTE }
const EXPECTED = {
  refund: { ...DEFAULTS, ...REFUND, show: ['amount', 'größe'] },
  crm_find: CRM,
  crm_delete: { ...CRM, approvalTimeoutMs: 90_000 },
  crm_local: undefined,
  Refund: undefined,
}

t.test('a tools file gives the same tools however it is saved', async (t) => {
  const crm = { url: 'http://crm/tools', idempotent: true }
  const json = {
    $schema: './tools.schema.json',
    crm_local: null,
    'crm_*': crm,
    crm_delete: { ...crm, approval: true, approvalTimeout: '90s' },
    refund: { url: ' http://billing/tools', approval: true, show: ['amount', 'größe'], timeout: '2M', concurrency: 4 },
  }
  const texts = [YAML, `\uFEFF---\n${YAML}`, ...['\r\n', '\r', '  \n'].map((end) => YAML.replaceAll('\n', end))]
  for (const text of [...texts, JSON.stringify(json), JSON.stringify(json, null, '\t')]) {
    const tools = await read(text)
    t.strictSame(
      Object.keys(EXPECTED).map((name) => plain(tools.find(name))),
      Object.values(EXPECTED),
    )
  }
})

t.test('a mistake stops the start, with its line and its key', async (t) => {
  const tool = (line) => `other: null\nrefund:\n  url: http://billing\n  ${line}\n`
  for (const [text, message] of [
    [tool('aproval: true'), /line 2, "refund": aproval is not known here; use .*approval/],
    [tool('approval: yes'), /approval must be a boolean/],
    [tool('approval: "false"'), /approval must be a boolean/],
    [tool('approval:'), /approval must be a boolean/],
    [tool('  approval: true'), /line 3/],
    [tool('  approval:true'), /url must be one URL/],
    [`${tool('')}approval: true`, /line 5, "approval"/],
    [tool('show: [amount]'), /show needs approval: true/],
    [tool('approvalTimeout: 1m'), /approvalTimeout needs approval: true/],
    [tool('timeout: 30'), /timeout must be a duration with its unit/],
    [tool('timeout: 0s'), /timeout must be from/],
    [tool('concurrency: 0'), /concurrency must be a whole number from 1/],
    [tool('url: http://other'), /line 4: .*unique/],
    [`${tool('')}"refund ": null`, /line 5, "refund": it is named twice/],
    [`${tool('')}*:\n  url: http://any`, /line 5: a name that begins with \* needs quotes/],
    ['"*_order":\n  url: http://any', /\* only at its end/],
    ['refund, wire:\n  url: http://billing\n  approval: true', /name one tool/],
    ['refund:\nurl: http://billing', /line 1, "refund": give its url.*\n.*line 2, "url"/],
    ['refund: http://billing', /give its url: on an indented line/],
    ['refund:\n  approval: true', /url is missing/],
    ['refund:\n  url: ftp://dana:hunter2@billing', /url must be a URL that starts with http/],
    ['refund:\n  url: *http://dana:hunter2@billing', /Unresolved alias/],
    ['refund:\n  url: !http://dana:hunter2@billing', /line 2: Unresolved tag/],
    ['refund:\nhttp://dana:hunter2@billing/: x', /line 2/],
    ['refund:\n\turl: http://billing', /line 2: Tabs/],
    ['- name: refund', /each tool's name/],
    ['# nothing', /each tool's name/],
    [Buffer.from(`\uFEFF${YAML}`, 'utf16le'), /UTF-8/],
  ]) {
    const error = await read(text).catch((error) => error)
    t.type(error, SetupError)
    t.match(error.message, message)
    t.match(error.message, /^TOOLS_FILE (?!.*hunter2)/s)
  }
  await t.rejects(load({ TOOLS_FILE: `${toolsFile('')}.absent` }), /TOOLS_FILE.*ENOENT/)
  await t.rejects(load({ TOOLS_FILE: toolsFile(YAML), TOOL_HANDLERS: 'a=http://a' }), /both set/)
})

t.test('TOOL_HANDLERS gives only URLs, by the same names', async (t) => {
  const tools = await load({ TOOL_HANDLERS: '*=http://any/, crm_*=http://crm/, crm_get=http://exact/' })
  t.strictSame(
    ['crm_get', 'crm_get_all', 'crm'].map((name) => plain(tools.find(name))),
    ['http://exact/', 'http://crm/', 'http://any/'].map((url) => ({ ...DEFAULTS, url })),
  )
})

t.test('the published schema describes each key that a tool may have', async (t) => {
  const schema = JSON.parse(readFileSync(new URL('../../tools.schema.json', import.meta.url), 'utf8'))
  const [{ properties, required, additionalProperties }, leftToClient] = schema.additionalProperties.anyOf
  const { message } = await read('refund: {url: "http://billing", unknown: 1}').catch((error) => error)
  t.strictSame(Object.keys(properties), message.split('; use ')[1].split(', '))
  t.strictSame([required, additionalProperties, leftToClient], [['url'], false, { type: 'null' }])
  t.ok(Object.values(properties).every(({ description, expected }) => description && !expected))
})
