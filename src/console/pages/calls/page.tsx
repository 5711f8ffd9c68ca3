import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import type { Stats } from '../../../calls/statistics/schemas.ts'
import { refresh } from '../../api/changes.ts'
import type { Calls } from '../../api/types.ts'
import { useResource } from '../../api/use-resource.ts'
import { links, type Query, withQuery } from '../../state/route.ts'
import { Loaded } from '../../ui/feedback.tsx'
import { FirstSteps } from '../../ui/first-steps.tsx'
import { Icon } from '../../ui/icon.tsx'
import { Page } from '../../ui/layout.tsx'
import { EmptyPage, Pager } from '../../ui/pager.tsx'
import { CallTable } from './call-table.tsx'
import { Filters } from './filters.tsx'

/** Rows stay put for this long after the pointer or the keyboard moves among them, so that a click hits its row. */
const AIMING_MS = 2000

export function CallsPage({ query, stats }: { query: Query; stats?: Stats }): VNode {
  const [paused, setPaused] = useState(false)
  const aimedAt = useRef(0)
  const calls = useResource<Calls>(
    withQuery('v1/calls', query),
    () => paused || Date.now() - aimedAt.current < AIMING_MS,
  )
  const { cursor: _, ...filters } = query

  function aim(): void {
    aimedAt.current = Date.now()
  }

  function togglePause(): void {
    setPaused(!paused)
    // After the render that lifts the hold.
    if (paused) setTimeout(refresh)
  }

  const pauseButton = (
    <button type="button" class="button" onClick={togglePause}>
      <Icon name={paused ? 'play' : 'pause'} />
      {paused ? 'Resume' : 'Pause'}
    </button>
  )

  return (
    <Page
      title="Calls"
      subtitle={paused ? 'Paused: the list is not updating' : 'Newest first, live'}
      actions={pauseButton}
    >
      <Filters filters={filters} tools={stats?.tools ?? []} />
      <Loaded from={calls}>
        {({ calls, nextCursor }) => (
          <>
            {calls.length > 0 && <CallTable calls={calls} onAim={aim} />}
            {calls.length === 0 &&
              (Object.keys(query).length > 0 ? <NoMatch nextCursor={nextCursor} /> : <FirstSteps />)}
            <Pager nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Page>
  )
}

function NoMatch({ nextCursor }: { nextCursor: string | null }): VNode {
  return (
    <div class="card">
      <EmptyPage nextCursor={nextCursor} icon="search" title="No call matches">
        Names and IDs must match in full. Change a filter, or <a href={links.calls()}>show every call</a>.
      </EmptyPage>
    </div>
  )
}
