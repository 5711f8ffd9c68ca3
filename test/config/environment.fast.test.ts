import t from 'tap'
import { doubtsAbout } from '../../src/config/doubts.ts'
import { mergeEnvironment } from '../../src/config/env-file.ts'
import { parseSettings } from '../../src/config/parse-settings.ts'
import { traceSettings } from '../../src/telemetry/trace-settings.ts'

const TOKEN = 'a-token-0123456789'
const doubts = (environment) => doubtsAbout(parseSettings(environment), environment)

t.test('what --env-file passes on reads as the file would', async (t) => {
  const forms = [(v) => v, (v) => `"${v}"`, (v) => ` '${v}'\r`, (v) => `${v} # ours`, (v) => `"${v}" # "ours"`]
  const clean = {
    DATA_DIR: '/my data',
    OTEL_EXPORTER_OTLP_ENDPOINT: 'http://[::1]:4318',
    OTEL_EXPORTER_OTLP_HEADERS: 'x-api-key=a$b,authorization=Basic YQ==',
  }
  for (const form of forms) {
    const merged = mergeEnvironment(Object.fromEntries(Object.entries(clean).map(([name, v]) => [name, form(v)])), {})
    t.strictSame({ ...merged, DATA_DIR: parseSettings(merged).DATA_DIR }, clean, form('value'))
    t.ok(traceSettings(merged))
  }
  const file = { PORT: '1', HOST: 'a', LOG_LEVEL: 'warn' }
  t.strictSame(mergeEnvironment({ PORT: '""', HOST: ' # unset', LOG_LEVEL: 'debug', PS1: '"a" #' }, file), {
    ...file,
    LOG_LEVEL: 'debug',
    PS1: '"a" #',
  })
})

t.test('a credential is never cut at a #', async (t) => {
  const API_TOKEN = `${TOKEN} #2`
  t.throws(() => mergeEnvironment({ API_TOKEN }, {}), /put the value of API_TOKEN in quotes/)
  for (const [variables, file] of [
    [{ API_TOKEN: `'${API_TOKEN}'` }, {}],
    [{ API_TOKEN: `"${API_TOKEN}" # ours` }, {}],
    [{ API_TOKEN }, { API_TOKEN }],
  ])
    t.strictSame(parseSettings(mergeEnvironment(variables, file)).API_TOKEN, [API_TOKEN])
})

t.test('what is likely not meant is named, with what to do', async (t) => {
  for (const [environment, expected] of [
    [{ RETENSION: '1d' }, /^RETENSION .* mean RETENTION/],
    [{ API_TOKENS: TOKEN }, /mean API_TOKEN/],
    [{ NOTIFY_ULR: 'x' }, /mean NOTIFY_URL/],
    [{ redis_url: 'x' }, /mean REDIS_URL/],
    [{ TOOLHOOK_DATA_DIR: 'x' }, /mean DATA_DIR/],
    [{ WEBHOOK_SECRET_FILE: 'x' }, /mean WEBHOOK_SECRET/],
    [{ REDIS_PASSWORD: TOKEN }, /^REDIS_PASSWORD is no setting/],
    [{ REDIS_PREFIX: 'staging' }, /^REDIS_PREFIX has no effect without REDIS_URL/],
    [{ REDIS_URL: 'redis://a.example', REDIS_SENTINEL_NAME: 'main' }, /without REDIS_TOPOLOGY=sentinel/],
    [{ MEMORY_BUDGET: '1GB' }, /without DATA_DIR=:memory:/],
    [{ WEBHOOK_SIGNATURE_HEADER: 'x-signature' }, /without WEBHOOK_SCHEME=hmac/],
    [{ UPSTREAM_API_KEY: TOKEN }, /without UPSTREAM_URL/],
    [{ NOTIFY_ON: 'call.ended' }, /without NOTIFY_URL/],
    [{ TOOL_TIMEOUT: '1s' }, /without TOOLS_FILE/],
    [{ API_TOKEN: `${TOKEN} ${TOKEN}` }, /^API_TOKEN has a space/],
    [{ WEBHOOK_SCHEME: 'token', WEBHOOK_SECRET: `a,${TOKEN}` }, /cannot hold a comma/],
    [{ API_TOKEN: TOKEN, API_READ_TOKEN: TOKEN }, /^API_READ_TOKEN .* can write/],
    [{ METRICS_TOKEN: TOKEN, API_READ_TOKEN: TOKEN }, /^METRICS_TOKEN .* can read/],
    [{ OTEL_TRACES_EXPORTER: 'otlp' }, /off without OTEL_EXPORTER_OTLP_ENDPOINT/],
  ]) {
    t.match(doubts(environment), { length: 1, 0: expected }, Object.keys(environment).join())
    t.notMatch(doubts(environment)[0], TOKEN)
  }
})

t.test("defaults, and other programs' variables, raise no doubt", async (t) => {
  const kubernetes = { REDIS_SERVICE_HOST: '10.0.0.1', REDIS_PORT: 'tcp://10.0.0.1:6379', TOOLHOOK_PORT: 'tcp://a:80' }
  const others = { HOME: '/', HOSTNAME: 'a', NODE_OPTIONS: '--x', NODE_VERSION: '26', https_proxy: 'proxy.example:1' }
  t.strictSame(doubts({ ...kubernetes, ...others, REDIS_PREFIX: 'toolhook', TOOL_TIMEOUT: '1m' }), [])
})
