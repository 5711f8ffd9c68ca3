import { useEffect, useRef, useState } from 'preact/hooks'
import { Shared } from '../state/shared.ts'
import { visit } from '../state/visit.ts'
import { revision } from './changes.ts'
import { type ApiError, readJson } from './client.ts'
import type { Call, Calls } from './types.ts'

/** After a failed refresh it has both: the error, and the last data that came. */
export interface Resource<Data> {
  data?: Data
  error?: ApiError
}

interface Options<Data> {
  /** Whether to leave the data that it has as it is, for now. */
  isHeld?(data: Data): boolean
  /** Whether to rest after each read, the longer the more time it took. */
  isCostly?: boolean
  read?(path: string, signal: AbortSignal): Promise<Data>
}

const REST_PER_MS_READ = 5
const LONGEST_REST_MS = 10_000

/** An error for each resource on screen whose refresh has failed. */
export const staleness = new Shared<readonly ApiError[]>([])

/** Reads `path`, unless that is null, and keeps it up to date, one request at a time. */
export function useResource<Data>(path: string | null, options: Options<Data> = {}): Resource<Data> {
  const [state, setState] = useState<Resource<Data> & { path?: string }>({})
  const latest = useRef(options)
  latest.current = options
  const remembered = path === null ? undefined : (visit().answers.get(path) as Data | undefined)
  const resource: Resource<Data> = state.path === path ? state : { data: remembered }

  useEffect(() => {
    if (path === null) return
    const leave = new AbortController()
    const isHeld = (): boolean => data !== undefined && Boolean(latest.current.isHeld?.(data))
    let data = remembered
    let loading = false

    const load = async (): Promise<void> => {
      // What is held is not being refreshed, so its last refresh is no longer failing.
      if (isHeld()) return setState((shown) => (shown.error ? { path, data } : shown))
      if (loading) return
      const askedAt = performance.now()
      const { read = readJson<Data>, isCostly } = latest.current
      const revisionBefore = revision.value
      loading = true
      const answer = await read(path, leave.signal).then(
        (fresh): Resource<Data> => ({ data: fresh }),
        (error: ApiError): Resource<Data> => ({ data, error }),
      )
      if (!leave.signal.aborted && !isHeld()) {
        data = answer.data
        visit().answers.set(path, data)
        setState({ path, ...answer })
      }
      const restMs = Math.min(REST_PER_MS_READ * (performance.now() - askedAt), LONGEST_REST_MS)
      if (isCostly && !answer.error) await new Promise((resolve) => setTimeout(resolve, restMs))
      loading = false
      if (!leave.signal.aborted && revision.value !== revisionBefore) await load()
    }

    load()
    const unsubscribe = revision.subscribe(load)
    return () => {
      unsubscribe()
      leave.abort()
    }
  }, [path])

  // What is not found is gone, not out of date.
  const failure = resource.data && resource.error?.status !== 404 ? resource.error : undefined
  useEffect(() => {
    if (!failure) return
    staleness.set([...staleness.value, failure])
    return () => staleness.set(staleness.value.filter((other) => other !== failure))
  }, [failure])

  return resource
}

/** Several lists as one, once each has come. */
export function joined(lists: Resource<Calls>[]): Resource<Call[]> {
  if (lists.some(({ data }) => !data)) return { error: lists.find(({ error }) => error)?.error }
  const calls = lists.flatMap(({ data }) => data?.calls ?? [])
  return { data: [...new Map(calls.map((call) => [call.key, call])).values()] }
}
