import type { Redis } from 'ioredis'
import { messageOf } from '../../support/errors.ts'
import type { Usage } from '../contract.ts'

/** What INFO tells of one node. Unlike CONFIG, managed services allow it, though they may leave fields out. */
export interface Inspection extends Usage {
  readonly evictionPolicy: string | undefined
  readonly hasAppendOnlyFile: boolean
  readonly isCluster: boolean
  readonly isReplica: boolean
  readonly replicaCount: number | undefined
}

/** The volatile-* policies of Redis evict only keys that expire, and none of ours does. Others' policies may differ. */
const SAFE_POLICY = /^(noeviction|volatile-(lru|lfu|lrm|random|ttl))$/

/** Redis's words, where it lacks the command or keeps it from this user. Any other error is thrown again. */
function refusalIn(error: unknown): string {
  if (/^(NOPERM|ERR)\b/.test(messageOf(error))) return messageOf(error).trim()
  throw error
}

/** Gives nothing where INFO is forbidden. */
export async function inspect(client: Redis): Promise<Inspection | undefined> {
  const info = await client.info().catch((error: unknown) => void refusalIn(error))
  if (info === undefined) return undefined
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1]
  const replicas = field('connected_slaves')
  return {
    usedBytes: Number(field('used_memory') ?? 0),
    limitBytes: Number(field('maxmemory')) || Number.POSITIVE_INFINITY,
    evictionPolicy: field('maxmemory_policy'),
    hasAppendOnlyFile: field('aof_enabled') === '1',
    isCluster: field('cluster_enabled') === '1',
    isReplica: field('role') === 'slave',
    replicaCount: replicas === undefined ? undefined : Number(replicas),
  }
}

export function evictionRisk({ evictionPolicy }: Inspection): string | undefined {
  if (evictionPolicy === undefined || SAFE_POLICY.test(evictionPolicy)) return undefined
  return `maxmemory-policy is ${evictionPolicy}, so Redis could evict what was acknowledged; set it to noeviction`
}

/** What this Redis lacks, if anything. It is tried, since a version number says little of a hosted service. */
export async function missingFeature(client: Redis, key: string, minReplicas: number): Promise<string | undefined> {
  const refusalOf = (reply: Promise<unknown>): Promise<string | undefined> => reply.then(() => undefined, refusalIn)
  const ofScripts = await refusalOf(client.eval('return 1', 1, key))
  if (ofScripts) return `REDIS_URL's user must be allowed EVAL on the keys under REDIS_PREFIX (${ofScripts})`
  const ofFlags = await refusalOf(client.eval('#!lua flags=no-writes\nreturn 1', 1, key))
  if (ofFlags) return `REDIS_URL must name Redis 7 or later, or Valkey: this one lacks script flags (${ofFlags})`
  const ofWait = minReplicas > 0 && (await refusalOf(client.wait(0, 1)))
  // A replica refuses WAIT too, but only until its failover is over.
  if (!ofWait || ofWait.includes('replica')) return undefined
  return (
    `REDIS_MIN_REPLICAS is ${minReplicas}, which needs the command WAIT (${ofWait}). ` +
    'Allow it, or set 0 and accept that a failover can lose events'
  )
}
