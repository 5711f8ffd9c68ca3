import { cpSync, existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import t, { type Test } from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { completed } from '../../src/simulator/deliveries.ts'
import { ApiClient, CREDENTIALS } from '../fixtures/api-client.ts'
import { freePort } from '../fixtures/free-port.ts'
import { Program } from '../fixtures/program.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'

const CHECKOUT = resolve(import.meta.dirname, '../..')
const project = scratchDir()
const bin = join(project, 'node_modules/.bin/toolhook')

// npm keeps the user's registry, proxy and cache, but not tap's loader or what `npm test` says of the checkout.
const userEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(NODE_OPTIONS$|_?TAP|npm_config_local_prefix$)/.test(name)),
)

async function run(command: string, ...args: string[]): Promise<string> {
  const program = new Program({ command, args, cwd: project, env: userEnvironment })
  const { code } = await program.exited
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} ended with ${code}:\n${program.output}`)
  return program.stdout
}

/** Other tests are running from dist, which an npm that runs `prepare` despite --ignore-scripts would rebuild. */
function copyOfCheckout(): string {
  const copy = scratchDir()
  const isSource = (path: string): boolean => !['node_modules', '.git', '.tap', 'data'].includes(basename(path))
  cpSync(CHECKOUT, copy, { recursive: true, filter: (path) => path === CHECKOUT || isSource(path) })
  symlinkSync(join(CHECKOUT, 'node_modules'), join(copy, 'node_modules'))
  writeFileSync(join(copy, '.env'), 'API_TOKEN=not-for-publication')
  return copy
}

async function servesConsole(t: Test, url: string): Promise<void> {
  for (const page of ['/', '/docs']) {
    const html = await (await fetch(url + page)).text()
    const assets = Array.from(html.matchAll(/(?:src|href)="\.(\/[^"]+)"/g), ([, path]) => path)
    t.match(assets.join(), /\.js\b/, `${page} has a script`)
    for (const path of assets) t.equal((await fetch(url + path)).status, 200, path)
  }
}

t.before(async () => {
  writeFileSync(join(project, 'package.json'), '{"private": true, "type": "module"}')
  await run('npm', 'pack', copyOfCheckout(), '--ignore-scripts')
  const tarball = readdirSync(project).find((name) => name.endsWith('.tgz'))
  await run('npm', 'install', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund', `./${tarball}`)
})

t.test('it brings no sources, tests, secrets or build tools', async (t) => {
  for (const path of ['toolhook/src', 'toolhook/test', 'toolhook/.env', 'vite', 'typescript'])
    t.notOk(existsSync(join(project, 'node_modules', path)), path)
})

t.test('it brings the schema of the tools file, for editors', async (t) => {
  t.ok(existsSync(join(project, 'node_modules/toolhook/tools.schema.json')))
})

t.test('toolhook serve', async (t) => {
  const env = { ...CREDENTIALS, PORT: String(await freePort()) }
  const serve = await during(t, new Program({ command: bin, args: ['serve'], cwd: scratchDir(), env }))
  const api = new ApiClient(`http://127.0.0.1:${env.PORT}`)
  await serve.until('it is ready', () => api.isReady())
  t.has(await api.call(await api.record(completed(serverCall()))), { status: 'COMPLETED' })
  await servesConsole(t, api.url)
  t.match(await serve.stop(), { code: 0 })
})

t.test('toolhook demo', async (t) => {
  const env = { TMPDIR: scratchDir() }
  const demo = await during(t, new Program({ command: bin, args: ['demo', '--json'], cwd: scratchDir(), env }))
  await demo.until('it prints its address', () => demo.stdout.endsWith('\n'))
  const { url, token } = JSON.parse(demo.stdout)
  const api = new ApiClient(url, { ...CREDENTIALS, API_TOKEN: token })
  await until('a tool has run', async () => (await api.calls({ submission: 'delivered' })).length)
  await servesConsole(t, url)
  t.match(await demo.stop(), { code: 0 })
})

t.test('the schemas import, with their types', async (t) => {
  const source = `
    import { Value } from '@sinclair/typebox/value'
    import { type CallView, ClientToolResult } from 'toolhook'
    const result: ClientToolResult = { toolCallId: 'call_1', toolName: 'lookup' }
    // @ts-expect-error
    const status: CallView['status'] = 'DONE'
    console.log(Value.Check(ClientToolResult, result), Value.Check(ClientToolResult, { toolCallId: 1 }))`
  writeFileSync(join(project, 'user.ts'), source)
  await run(join(CHECKOUT, 'node_modules/.bin/tsc'), '--strict', '--module', 'nodenext', 'user.ts')
  t.equal(await run(process.execPath, 'user.js'), 'true false\n')
})

t.test('the kit imports, with its types, and loads nothing of the server', async (t) => {
  const source = `
    import { registerHooks } from 'node:module'
    const libraries = new Set<string>()
    registerHooks({
      load(url, context, next) {
        libraries.add(/.*node_modules.([^/]+)/.exec(url)?.[1] ?? 'node')
        return next(url, context)
      },
    })
    const { clientTools, defineTool } = await import('toolhook/handler')
    const refund = defineTool({
      name: 'refund',
      description: 'Refunds an order',
      parameters: { type: 'object', required: ['order'], properties: { order: { type: 'string' } } },
      // @ts-expect-error
      run: ({ order }, { call }) => [order.toFixed(), call.key.length],
    })
    console.log(clientTools([refund])[0]?.name, [...libraries].sort().join())`
  writeFileSync(join(project, 'tools.ts'), source)
  const nodeTypes = ['--types', 'node', '--typeRoots', join(CHECKOUT, 'node_modules/@types')]
  await run(join(CHECKOUT, 'node_modules/.bin/tsc'), '--strict', '--module', 'nodenext', ...nodeTypes, 'tools.ts')
  t.equal(await run(process.execPath, 'tools.js'), 'refund node,toolhook,typebox\n')
})
