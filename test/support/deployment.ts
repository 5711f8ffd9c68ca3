import type { Test } from 'tap'
import type { ApiClient } from './api-client.js'
import { launchService, type Service, type Settings } from './service.js'
import { during } from './suites.js'

export interface Deployment {
  replicas: Service[]
  /** Two replicas on Redis, and the one process twice on the embedded store. */
  here: ApiClient
  there: ApiClient
  /** Kills every replica, does `meanwhile`, and starts them again. */
  restart(changes?: Settings, meanwhile?: () => unknown): Promise<void>
}

export async function deploy(t: Test, settings: Settings): Promise<Deployment> {
  const first = await during(t, launchService(settings))
  const second = settings.REDIS_URL ? await during(t, launchService(settings)) : first
  const replicas = [...new Set([first, second])]
  return {
    replicas,
    here: first.api,
    there: second.api,
    async restart(changes, meanwhile) {
      await Promise.all(replicas.map((replica) => replica.kill()))
      await meanwhile?.()
      await Promise.all(replicas.map((replica) => replica.restart(changes)))
    },
  }
}

/** Settings for a service whose clock is ahead. */
export function hoursLater(hours: number): Settings {
  return { NODE_OPTIONS: `--import=data:text/javascript,const{now}=Date;Date.now=()=>now()+${hours * 3_600_000}` }
}

export const inSeconds = (seconds: number): Date => new Date(Date.now() + seconds * 1000)
