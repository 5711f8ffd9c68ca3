import type { VNode } from 'preact'
import type { Stats } from '../../../calls/statistics/schemas.ts'
import type { ProblemReport } from '../../../problems/schemas.ts'
import { refresh } from '../../api/changes.ts'
import type { Calls } from '../../api/types.ts'
import { useResource } from '../../api/use-resource.ts'
import { useAim } from '../../state/aim.ts'
import { links, type Query, withQuery } from '../../state/route.ts'
import { useChoice } from '../../state/visit.ts'
import { Loaded } from '../../ui/feedback.tsx'
import { Icon } from '../../ui/icon.tsx'
import { Page } from '../../ui/layout.tsx'
import { EmptyPage, Pager } from '../../ui/pager.tsx'
import { FirstSteps } from '../overview/first-steps.tsx'
import { Problems } from '../overview/problems.tsx'
import { CallTable } from './call-table.tsx'
import { Filters } from './filters.tsx'

interface CallsPageProps {
  query: Query
  stats?: Stats
  report?: ProblemReport
}

export function CallsPage({ query, stats, report }: CallsPageProps): VNode {
  const [paused, setPaused] = useChoice('paused', false)
  const aim = useAim()
  const calls = useResource<Calls>(withQuery('v1/calls', query), { isHeld: () => paused || aim.isAiming() })
  const { cursor: _, ...filters } = query
  const firstSteps = (
    <>
      <Problems report={report} />
      <FirstSteps stats={stats} report={report} />
    </>
  )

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
      <Filters filters={filters} tools={stats?.byTool ?? []} />
      <Loaded from={calls}>
        {({ calls, nextCursor }) => (
          <>
            {calls.length > 0 && <CallTable calls={calls} aim={aim} />}
            {calls.length === 0 && (Object.keys(query).length > 0 ? <NoMatch nextCursor={nextCursor} /> : firstSteps)}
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
