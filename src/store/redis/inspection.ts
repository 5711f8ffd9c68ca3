import type { Redis } from 'ioredis'
import type { Usage } from '../contract.ts'

/** What INFO tells of one primary. Unlike CONFIG, managed services allow it. */
export interface Inspection extends Usage {
  readonly evictionPolicy: string
  readonly hasAppendOnlyFile: boolean
  readonly isCluster: boolean
}

export async function inspect(client: Redis): Promise<Inspection> {
  const info = await client.info()
  const field = (name: string): string => new RegExp(`^${name}:(\\S*)`, 'm').exec(info)?.[1] ?? ''
  return {
    usedBytes: Number(field('used_memory')),
    limitBytes: Number(field('maxmemory')) || Number.POSITIVE_INFINITY,
    evictionPolicy: field('maxmemory_policy'),
    hasAppendOnlyFile: field('aof_enabled') === '1',
    isCluster: field('cluster_enabled') === '1',
  }
}

/** The volatile-* policies evict only keys that expire, and none of ours does. */
export function evictionRisk({ evictionPolicy }: Inspection): string | undefined {
  if (!evictionPolicy.startsWith('allkeys')) return undefined
  return `maxmemory-policy is ${evictionPolicy}, so Redis could evict what was acknowledged; set it to noeviction`
}
