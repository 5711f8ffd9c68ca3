import { useState } from 'preact/hooks'
import { refresh } from '../../api/changes.ts'
import { readJson } from '../../api/client.ts'
import type { Calls } from '../../api/types.ts'
import { type Resource, useResource } from '../../api/use-resource.ts'
import { type Query, withQuery } from '../../state/route.ts'

const PAGE_SIZE = 50
/** Past this much text a page is full, however few calls it has. */
const LONGEST_PAGE = 4_000_000

export interface Found extends Calls {
  /** Whether it took several requests. That is too costly to repeat with each change. */
  wasLong: boolean
}

export interface Search extends Resource<Found> {
  /** What it has found so far, while it is still going. */
  soFar?: Calls
  again(): void
}

/** The service ends a page early when few calls match, so this goes on until it has a whole one. */
async function fullPage(query: Query, signal: AbortSignal, report: (soFar: Calls) => void): Promise<Found> {
  const size = Number(query.limit ?? PAGE_SIZE)
  let found: Calls = { calls: [], nextCursor: query.cursor ?? null }
  for (let wasLong = false; ; wasLong = true) {
    const limit = String(size - found.calls.length)
    const page = await readJson<Calls>(withQuery('v1/calls', { ...query, limit, cursor: found.nextCursor }), signal)
    found = { calls: [...found.calls, ...page.calls], nextCursor: page.nextCursor }
    if (!found.nextCursor || found.calls.length === size || JSON.stringify(found).length > LONGEST_PAGE)
      return { ...found, wasLong }
    report(found)
  }
}

export function useSearch(query: Query, isHeld: () => boolean): Search {
  const path = withQuery('v1/calls', query)
  const [progress, setProgress] = useState<{ path: string; soFar: Calls }>()
  const [outdated, setOutdated] = useState<Found>()
  const resource = useResource<Found>(path, {
    isHeld: (found) => found !== outdated && (found.wasLong || isHeld()),
    read: (_path, signal) =>
      fullPage(query, signal, (soFar) => setProgress({ path, soFar })).finally(() =>
        setProgress((shown) => (shown?.path === path ? undefined : shown)),
      ),
  })

  function again(): void {
    setOutdated(resource.data)
    // After the render that lifts the hold.
    setTimeout(refresh)
  }

  return { ...resource, soFar: progress?.path === path ? progress.soFar : undefined, again }
}
