import { useEffect, useRef, useState } from 'preact/hooks'
import { revision } from './changes.ts'
import { type ApiError, requestJson } from './client.ts'

/** After a failed refresh it has both: the error, and the last data that came. */
export interface Resource<Data> {
  data?: Data
  error?: ApiError
}

const TIMEOUT_MS = 20_000

/** Reads `path`, and keeps it up to date, one request at a time, except while `isHeld` says to leave it still. */
export function useResource<Data>(path: string, isHeld?: () => boolean): Resource<Data> {
  const [state, setState] = useState<Resource<Data> & { path: string }>({ path })
  const held = useRef(isHeld)
  held.current = isHeld

  useEffect(() => {
    const leave = new AbortController()
    let data: Data | undefined
    let loading = false

    async function load(): Promise<void> {
      if (loading || (data && held.current?.())) return
      const startedAt = revision.value
      let error: ApiError | undefined
      loading = true
      try {
        data = await requestJson<Data>(path, {
          signal: AbortSignal.any([leave.signal, AbortSignal.timeout(TIMEOUT_MS)]),
        })
      } catch (cause) {
        error = cause as ApiError
      }
      loading = false
      if (leave.signal.aborted) return
      setState({ path, data, error })
      if (revision.value !== startedAt) await load()
    }

    load()
    const unsubscribe = revision.subscribe(load)
    return () => {
      unsubscribe()
      leave.abort()
    }
  }, [path])

  return state.path === path ? state : {}
}
