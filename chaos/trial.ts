import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Service } from '../test/fixtures/service.ts'
import { audit, type Evidence, type Findings } from './audit.ts'
import { Clients } from './clients.ts'
import type { Deployment } from './deployment.ts'
import type { Form } from './forms.ts'
import { lanesOf } from './lanes.ts'
import { Ledger } from './ledger.ts'
import { Load } from './load.ts'
import type { Random } from './random.ts'
import { Storm } from './storm.ts'

/** A dead replica's work is taken over within 30 s, and a retry may then be 15 s away. */
const SETTLING_MS = 50_000

export interface Verdict {
  figures: Record<string, number>
  findings: Findings
}

/** One topology under load and faults, and then under audit. */
export class Trial {
  readonly storm: Storm
  readonly #deployment: Deployment
  readonly #form: Form
  readonly #random: Random
  readonly #ledger = new Ledger()
  readonly #giveUp = new AbortController()
  readonly #load: Load

  constructor(deployment: Deployment, form: Form, random: Random) {
    const urls = [...deployment.replicas.values()].map(({ url }) => url)
    setMaxListeners(0, this.#giveUp.signal)
    const clients = new Clients(urls, this.#ledger, this.#giveUp.signal)
    this.storm = new Storm(lanesOf(deployment))
    this.#deployment = deployment
    this.#form = form
    this.#random = random
    this.#load = new Load({ clients, ledger: this.#ledger, platform: deployment.platform }, random.fork('load'))
  }

  async runLoadAndFaults(): Promise<void> {
    const { conversationsPerSecond, calmMs, stormLimitMs } = this.#form
    const limit = Date.now() + stormLimitMs
    let isStormOver = false
    const isEnough = (): boolean => this.#shortfalls().length === 0 || Date.now() > limit
    const storm = this.storm.run(this.#random.fork('faults'), calmMs, isEnough).finally(() => {
      isStormOver = true
    })
    await Promise.all([storm, this.#load.run(conversationsPerSecond, () => isStormOver)])
  }

  /** Gives toolhook time to finish what it owes. Nothing is restarted or repaired for it. */
  async judge(): Promise<Verdict> {
    await settle(() => this.#load.openConversations === 0)
    this.#giveUp.abort()
    const [{ api }] = [...this.#deployment.replicas.values()] as [Service]
    const [calls, { total }] = await Promise.all([api.calls(), api.stats()])
    const gather = (): Evidence => this.#evidence(calls, total)
    await settle(() => {
      const findings = audit(gather())
      return !findings['notifications lost']?.length && !findings['gaps in the stream']?.length
    })
    const evidence = gather()
    const findings = { ...audit(evidence), 'unbidden exits': this.#exits(), 'minimums not reached': this.#shortfalls() }
    return { figures: this.#figures(evidence), findings }
  }

  #evidence(calls: Evidence['calls'], countedCalls: number): Evidence {
    const { platform, handler, inbox, follower } = this.#deployment
    return {
      ledger: this.#ledger,
      calls,
      countedCalls,
      applied: platform.applied,
      toolRuns: handler.runs,
      notifications: inbox.taken,
      streamed: follower.events,
      faults: this.storm.inflicted,
      unfinishedConversations: this.#load.openConversations,
    }
  }

  #exits(): string[] {
    return [...this.#deployment.replicas].filter(([, { isRunning }]) => !isRunning).map(([name]) => name)
  }

  #shortfalls(): string[] {
    const reached = { ...this.#ledger.acknowledged, faults: this.storm.inflicted.length }
    const shortfalls = Object.entries(this.#form.minimum)
      .filter(([name, minimum]) => reached[name as keyof Form['minimum']] < minimum)
      .map(([name, minimum]) => `fewer than ${minimum} ${name}`)
    return this.storm.hasTriedEveryFault ? shortfalls : [...shortfalls, 'not every kind of fault was injected']
  }

  #figures({ ledger, toolRuns, notifications, streamed, faults }: Evidence): Record<string, number> {
    const { platform, follower } = this.#deployment
    const faultsOn = (prefix: string): number => faults.filter(({ target }) => target.startsWith(prefix)).length
    return {
      'events acknowledged': ledger.acknowledged.events,
      'further copies acknowledged': ledger.acknowledged.copies,
      'results acknowledged': ledger.acknowledged.results,
      'repeats that the platform refused': platform.requests.filter(({ status }) => status === 410).length,
      'tool runs': toolRuns.length,
      'repeated tool runs': repeatsAmong(toolRuns.map(({ serial }) => serial)),
      notifications: notifications.length,
      'changes streamed': streamed.length,
      'stream resumptions': follower.connections - 1,
      faults: faults.length,
      'of which on replicas': faultsOn('replica'),
      'of which on Redis': faultsOn('store'),
    }
  }
}

function repeatsAmong(items: readonly unknown[]): number {
  return items.length - new Set(items).size
}

/** Unlike `until`, it does not fail: the audit says what is still missing. */
async function settle(isSettled: () => boolean): Promise<void> {
  const deadline = Date.now() + SETTLING_MS
  while (!isSettled() && Date.now() < deadline) await sleep(2_000)
}
