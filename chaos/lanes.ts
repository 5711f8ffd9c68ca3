import { setTimeout as sleep } from 'node:timers/promises'
import type { Reaction } from '../src/simulator/loopback-server.ts'
import type { Service } from '../test/fixtures/service.ts'
import type { Deployment } from './deployment.ts'
import type { Fault } from './fault.ts'
import type { Random } from './random.ts'

/** Faults that come one after another. Lanes run side by side, so faults of different lanes overlap. */
export type Lane = (random: Random) => Fault[]

const PLATFORM_FAULTS = [
  'time-out',
  'time-out-after-applying',
  'reset',
  'reset-after-applying',
  'throttle',
  'fail',
] as const
const INBOX_TROUBLES: Record<string, Reaction> = {
  'refuse notifications': { status: 503 },
  'reset notifications': 'reset',
}

export function lanesOf(deployment: Deployment): Lane[] {
  const { store, replicas } = deployment
  const lanes: Lane[] = [(random) => replicaFaults(...random.pick([...replicas])), () => peerFaults(deployment)]
  return store.faults.length > 0 ? [...lanes, () => store.faults] : lanes
}

function replicaFaults(target: string, replica: Service): Fault[] {
  const kill: Fault = {
    name: 'kill a replica',
    target,
    isCrash: true,
    async inflict() {
      // The restart would hide such an exit from the audit.
      if (!replica.isRunning) throw new Error(`${target} had already ended by itself`)
      await replica.restart()
    },
  }
  const pause: Fault = {
    name: 'pause a replica',
    target,
    async inflict(random) {
      replica.pause()
      await sleep(random.between(1_000, 6_000))
      replica.resume()
    },
  }
  const redeploy: Fault = {
    name: 'redeploy a replica',
    target,
    async inflict() {
      const overdue = setTimeout(() => replica.kill(), 60_000)
      const { code, signal } = await replica.stop()
      clearTimeout(overdue)
      if (code !== 0) throw new Error(`After SIGTERM, ${target} ended with ${code ?? signal}`)
      await replica.restart()
    },
  }
  return [kill, kill, pause, redeploy]
}

function peerFaults({ platform, inbox, follower }: Deployment): Fault[] {
  const aWhile = (random: Random): number => random.between(300, 1_500)
  const onPlatform = PLATFORM_FAULTS.map((fault) => ({
    name: `platform: ${fault}`,
    target: 'platform',
    async inflict(random: Random) {
      // With the listing spared, toolhook has to act on what it lists while submissions still go wrong.
      platform.misbehave(fault, random.happens(0.5) ? { on: 'submit' } : {})
      await sleep(aWhile(random))
      platform.recover()
    },
  }))
  const onInbox = Object.entries(INBOX_TROUBLES).map(([name, trouble]) => ({
    name,
    target: 'inbox',
    async inflict(random: Random) {
      inbox.trouble = trouble
      await sleep(aWhile(random))
      inbox.trouble = undefined
    },
  }))
  const onStream: Fault = {
    name: 'drop the stream',
    target: 'stream',
    inflict: (random) => follower.leaveFor(aWhile(random)),
  }
  return [...onPlatform, ...onInbox, onStream]
}
