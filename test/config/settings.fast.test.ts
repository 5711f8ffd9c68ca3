import { readFileSync } from 'node:fs'
import { parse } from 'dotenv'
import t from 'tap'
import { settingsReference } from '../../scripts/settings-reference.ts'
import { parseSettings, requireNamedStore } from '../../src/config/parse-settings.ts'
import { SettingsSchema } from '../../src/config/settings.ts'
import { parseDuration, parseSize } from '../../src/support/units.ts'

const REDIS = { REDIS_URL: 'redis://redis.example' }

function refusalOf(environment): string {
  try {
    parseSettings(environment)
    return 'accepted'
  } catch (error) {
    return error.message
  }
}

t.test('the defaults', async (t) => {
  t.hasStrict(parseSettings({}), {
    HOST: '127.0.0.1',
    PORT: 8080,
    WEBHOOK_SCHEME: 'standard',
    RETENTION: 7 * 24 * 3_600_000,
    STALL_AFTER: 600_000,
    MAX_BODY_BYTES: 10 * 1024 * 1024,
    SHUTDOWN_DELAY: 0,
    NOTIFY_ON: ['call.approval_required', 'call.overdue', 'result.undelivered'],
  })
  for (const blank of ['', ' \t', '""']) {
    const blanks = Object.fromEntries(Object.keys(SettingsSchema.properties).map((name) => [name, blank]))
    t.strictSame(parseSettings(blanks), parseSettings({}), `${JSON.stringify(blank)} means unset`)
  }
})

t.test('durations and sizes', async (t) => {
  const durations = { '500ms': 500, '30s': 30_000, '1.5m': 90_000, '2 H': 7_200_000, '7d': 604_800_000, 0: 0 }
  for (const [text, ms] of Object.entries(durations)) t.equal(parseDuration(text), ms, text)
  for (const text of ['30', '-1s', '1,5m', '1h30m', '1e3s', 's', '1constructor'])
    t.equal(parseDuration(text), undefined, text)

  const sizes = { 65536: 65_536, '512kB': 512_000, '1KiB': 1024, '10 mib': 10_485_760, '1.5GB': 1_500_000_000 }
  for (const [text, bytes] of Object.entries(sizes)) t.equal(parseSize(text), bytes, text)
  for (const text of ['10M', '1,000', '-1', '0x10']) t.equal(parseSize(text), undefined, text)
})

t.test('case, spacing and quotes do not count', async (t) => {
  const settings = parseSettings({
    HOST: '[::1]',
    MAX_BODY_BYTES: '2Mi',
    PORT: ' 9000\r',
    LOG_LEVEL: 'DEBUG',
    DATA_DIR: '"/my data"',
    API_TOKEN: "'first-token-0123456789 , second-token-0123456789,'",
    WEBHOOK_SCHEME: 'Hmac',
    WEBHOOK_SIGNATURE_HEADER: 'X-Signature, X-Signature-2',
    ENVELOPE_EVENT_NAME: 'Header: X-Event-Name',
    ENVELOPE_RUN: '/a~1b/c~0d',
    ...REDIS,
    REDIS_TOPOLOGY: 'Cluster',
    REDIS_NODES: 'b.example:7001, [::1]:7002',
  })
  t.hasStrict(settings, {
    HOST: '::1',
    MAX_BODY_BYTES: 2 ** 21,
    PORT: 9000,
    LOG_LEVEL: 'debug',
    DATA_DIR: '/my data',
    API_TOKEN: ['first-token-0123456789', 'second-token-0123456789'],
    WEBHOOK_SCHEME: 'hmac',
    WEBHOOK_SIGNATURE_HEADER: ['x-signature', 'x-signature-2'],
    ENVELOPE_EVENT_NAME: { header: 'x-event-name' },
    ENVELOPE_RUN: { path: ['a/b', 'c~d'] },
    REDIS_NODES: [
      { host: 'b.example', port: 7001 },
      { host: '::1', port: 7002 },
    ],
  })
})

t.test('each item of a list may have its own quotes', async (t) => {
  const tokens = ['first-token-0123456789', 'second-token-0123456789']
  for (const API_TOKEN of [
    `"${tokens.join('","')}"`,
    `'${tokens.join("', '")}'`,
    JSON.stringify(tokens),
    `${tokens[0]}, "${tokens[1]}"`,
  ])
    for (const environment of [{ API_TOKEN }, parse(`API_TOKEN=${API_TOKEN}`), { API_TOKEN: tokens.join('\r\n') }])
      t.strictSame(parseSettings(environment).API_TOKEN, tokens)
})

t.test('a reference that nothing expanded is no credential', async (t) => {
  const under = (name, value) => refusalOf({ WEBHOOK_SCHEME: 'token', [name]: value })
  for (const name of ['API_TOKEN', 'API_READ_TOKEN', 'METRICS_TOKEN', 'WEBHOOK_SECRET']) {
    for (const value of ['$(openssl rand -hex 24)', `\${TOOLHOOK_${name}}`, 'whsec_$(openssl rand -base64 32)'])
      t.match(under(name, value), `${name} must be the value itself`, `${name}=${value}`)
    t.equal(under(name, '$ecret-with-$(odd)-marks'), 'accepted')
  }
})

t.test('a ~ that no shell expanded names no directory', async (t) => {
  for (const DATA_DIR of ['~', '~/toolhook']) t.match(refusalOf({ DATA_DIR }), 'DATA_DIR must be a path without ~')
  t.equal(refusalOf({ DATA_DIR: './~/toolhook' }), 'accepted')
})

t.test("a URL's password that needs encoding is named as the cause", async (t) => {
  for (const password of ['ab/cd+ef=', 'ab#cd', 'ab?cd', '100%'])
    t.match(refusalOf({ REDIS_URL: `redis://:${password}@redis.example:6379` }), /percent-encoded$/, password)
  t.match(refusalOf({ REDIS_URL: 'redis.example:6379' }), /starts with redis:\/\/ or rediss:\/\/$/)
})

t.test('a bad value names its setting, and is not quoted', async (t) => {
  const bad = [
    ['PORT', '65536'],
    ['PORT', '80x'],
    ['LOG_LEVEL', 'loud'],
    ['WEBHOOK_SCHEME', 'none'],
    ['WEBHOOK_SECRET', 'whsec_not base64!'],
    ['WEBHOOK_SIGNATURE_HEADER', 'x signature'],
    ['ENVELOPE_PAYLOAD', 'header:x-payload'],
    ['ENVELOPE_RUN', 'meta.run'],
    ['API_TOKEN', 'long-enough-0123456789,hunter2'],
    ['API_TOKEN', 'sixteen-or-more-é'],
    ['RETENTION', '14'],
    ['MEMORY_BUDGET', '12kB'],
    ['TOOL_TIMEOUT', '25d'],
    ['UPSTREAM_TIMEOUT', '0s'],
    ['REDIS_URL', 'redis.example:6379'],
    ['REDIS_URL', 'redis://:100%@redis.example'],
    ['REDIS_URL', 'redis://redis.example/cache'],
    ['REDIS_PREFIX', '{tag}'],
    ['REDIS_NODES', 'redis.example'],
    ['REDIS_NODES', 'redis.example:70000'],
    ['NOTIFY_URL', 'ftp://hooks.example/secret'],
    ['REDIS_URL', 'redis://redis.example?ssl=true'],
    ['REDIS_URL', 'redis://redis.example?family=6&db=2'],
    ['REDIS_URL', 'redis://a.example,b.example'],
    ['REDIS_URL', 'redis://2001:db8::1:6379'],
    ['REDIS_URL', `redis://:\${PASSWORD}@redis.example`],
    ['REDIS_NODES', '2001:db8::1'],
    ['REDIS_TLS_VERIFY', 'never'],
    ['REDIS_TLS_SERVERNAME', 'redis.example:6379'],
    ['HOST', '0.0.0.0:8080'],
    ['DATA_DIR', '$HOME/data'],
    ['DATA_DIR', 'redis://redis.example'],
    ['API_TOKEN', '$TOOLHOOK_API_TOKEN'],
    ['UPSTREAM_API_KEY', `\${PLATFORM_KEY}`],
    ['UPSTREAM_URL', 'https://platform.example/api/v1/'],
    ['APPROVAL_URL', `https://app.example/\${key}`],
    ['NOTIFY_URL', 'https://hooks.example/a#b'],
    ['NOTIFY_URL', 'https://user:12#34@hooks.example/a'],
    ...[',', ', ', ';', ' ', '\n', '","'].map((gap) => ['NOTIFY_URL', `https://a.example/1${gap}https://b.example/2`]),
    ['NOTIFY_ON', 'call.ended,call.exploded'],
    ['APPROVAL_URL', 'https://app.example/{conversation}'],
    ['APPROVAL_URL', 'https://{userId}.example/'],
    ['TOOL_HANDLERS', 'http://app.example/any'],
    ['TOOL_HANDLERS', 'a=http://app.example/1,a=http://app.example/2'],
  ]
  for (const [name, value] of bad) {
    const refusal = refusalOf({ [name]: value })
    t.match(refusal, new RegExp(`^${name}\\b.* (must be|may end)`), `${name}=${value}`)
    t.notOk(refusal.includes(value))
  }
  t.match(refusalOf({ PORT: 'x', RETENTION: 'x' }), /^PORT .*\nRETENTION /, 'all are named at once')
})

t.test('a setting that needs another names both', async (t) => {
  const cases = [
    [{ UPSTREAM_URL: 'https://platform.example' }, /UPSTREAM_API_KEY must be set, as UPSTREAM_URL/],
    [{ TOOL_HANDLERS: '*=http://app.example' }, /OUTBOUND_SECRET must .*TOOL_HANDLERS.*\nUPSTREAM_URL must/],
    [{ WEBHOOK_SCHEME: 'hmac' }, /WEBHOOK_SIGNATURE_HEADER must be set, as WEBHOOK_SCHEME/],
    [{ REDIS_TOPOLOGY: 'sentinel' }, /REDIS_URL must be set, as REDIS_TOPOLOGY/],
    [{ ...REDIS, REDIS_NODES: 'b.example:1' }, /REDIS_NODES needs REDIS_TOPOLOGY/],
    [{ ...REDIS, REDIS_CA_FILE: 'ca.pem' }, /REDIS_URL must start with rediss:\/\/, as REDIS_CA_FILE/],
    [{ ...REDIS, REDIS_TLS_VERIFY: 'no' }, /REDIS_URL must start with rediss:\/\/, as REDIS_TLS_VERIFY/],
    [{ REDIS_URL: 'rediss://redis.example', REDIS_CERT_FILE: 'me.pem' }, /REDIS_KEY_FILE must .* REDIS_CERT_FILE/],
    [{ REDIS_URL: 'redis://redis.example/1', REDIS_TOPOLOGY: 'cluster' }, /REDIS_URL .* 0 on a cluster/],
  ] as const
  for (const [environment, expected] of cases) t.match(refusalOf(environment), expected)
})

t.test('production needs a named store', async (t) => {
  const starting = (environment) => () => requireNamedStore(parseSettings(environment), environment)
  t.throws(starting({ NODE_ENV: 'Production', DATA_DIR: ' ' }), /REDIS_URL or DATA_DIR must be set/)
  t.doesNotThrow(starting({ NODE_ENV: 'production', DATA_DIR: './data' }))
  t.doesNotThrow(starting({ NODE_ENV: 'production', ...REDIS }))
  t.doesNotThrow(starting({}))
})

t.test('.env.example and docs/settings.md are current', async (t) => {
  for (const [file, text] of settingsReference())
    t.equal(readFileSync(file, 'utf8'), text, 'if not, run: node scripts/write-settings-reference.ts')
})

t.test('.env.example, uncommented, gives every setting its default', async (t) => {
  const example = readFileSync(new URL('../../.env.example', import.meta.url), 'utf8')
  const uncommented = parse(example.replace(/^# (?=\w+=)/gm, ''))
  t.strictSame(Object.keys(uncommented), Object.keys(SettingsSchema.properties))
  t.strictSame(parseSettings(uncommented), parseSettings({}))
})

t.test('REDACT refuses a name with a backslash, which the search for keys would miss', async (t) => {
  t.throws(() => parseSettings({ REDACT: 'tax\\id' }), /REDACT must be a list of whole keys/)
})
