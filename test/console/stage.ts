import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Browser, Page } from 'playwright-core'
import type { Test } from 'tap'
import { clientCall, type SimulatedCall, submissionFor } from '../../src/simulator/calls.ts'
import { ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startPeer } from '../fixtures/peer.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import type { Settings } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { newTab } from './browser.ts'

export const TOKENS = {
  admin: CREDENTIALS.API_TOKEN,
  dana: 'the-token-of-the-operator-dana',
  eli: 'the-token-of-the-operator-eli',
  reader: 'a+token/in+base64+letters==',
  metrics: 'a-metrics-token-for-the-tests',
}

const DESKTOP = { width: 1280, height: 720 }

export const inMinutes = (minutes: number): Date => new Date(Date.now() + minutes * 60_000)

/** A service with a platform, a handler for the tools `refund`, `charge` and `sync`, and a token for each role. */
export async function setStage(t: Test, browser: Browser, settings: Settings = {}) {
  const platform = await during(t, Platform.start())
  const handler = await during(
    t,
    startPeer(() => ({ status: 200, body: { done: true } })),
  )
  const TOOLS_FILE = join(scratchDir(), 'tools.json')
  const tools = {
    refund: { url: handler.url, approval: true, approvalTimeout: '30m' },
    charge: { url: handler.url },
    sync: { url: handler.url, idempotent: true },
  }
  writeFileSync(TOOLS_FILE, JSON.stringify(tools))
  const service = await during(
    t,
    startInProcess({
      ...platform.settings,
      TOOLS_FILE,
      OPERATOR_TOKENS: `dana=${TOKENS.dana},eli=${TOKENS.eli}`,
      API_READ_TOKEN: TOKENS.reader,
      METRICS_TOKEN: TOKENS.metrics,
      ...settings,
    }),
  )
  const { api } = service
  const url = await service.listen()

  const page = await newTab(t, browser)
  await page.goto(url)

  /** Loads the console afresh, signed in. A new tab costs more than most tests, so a stage has only one. */
  async function open(
    route = '/',
    { token = TOKENS.admin, viewport = DESKTOP, colorScheme = 'light' } = {},
  ): Promise<Page> {
    await Promise.all([
      page.unrouteAll(),
      page.setViewportSize(viewport),
      page.emulateMedia({ colorScheme }),
      page.mouse.move(0, 0),
    ])
    await page.evaluate(
      ([token, route]) => {
        localStorage.setItem('toolhook.token:/', token)
        history.replaceState(null, '', `#${route}`)
      },
      [token, route],
    )
    await page.reload()
    return page
  }

  /** Starts a client tool's call. `end` reports what the platform makes of its result, once that comes. */
  async function begin(details: Partial<SimulatedCall> = {}) {
    const call = clientCall(details)
    const applied = platform.awaitResult(call)
    const key = await api.record(started(call))
    return { call, key, applied, end: async () => api.record(ended(call, await applied)) }
  }

  async function rejectResult(message = 'the request was refused') {
    const begun = await begin()
    platform.misbehave({ status: 400, body: { message } }, { on: 'submit', times: 1 })
    await api.submit(submissionFor(begun.call, { state: 'shipped' }))
    return begun
  }

  async function restart(changes?: Settings): Promise<void> {
    await service.restart(changes)
    await service.server.listen({ host: '127.0.0.1', port: Number(new URL(url).port) })
  }

  return { service, api, url, platform, handler, open, begin, rejectResult, restart }
}
