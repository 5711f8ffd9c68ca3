import type { VNode } from 'preact'
import type { Stats } from '../../../calls/statistics/schemas.ts'
import type { ProblemReport } from '../../../problems/schemas.ts'
import { refresh } from '../../api/changes.ts'
import { useAim } from '../../state/aim.ts'
import { links, type Query } from '../../state/route.ts'
import { useChoice } from '../../state/visit.ts'
import { count } from '../../text/format.ts'
import { Loaded, Notice } from '../../ui/feedback.tsx'
import { Icon } from '../../ui/icon.tsx'
import { Page } from '../../ui/layout.tsx'
import { EmptyPage, Pager } from '../../ui/pager.tsx'
import { FirstSteps } from '../overview/first-steps.tsx'
import { Problems } from '../overview/problems.tsx'
import { EraseButton, ExportButton } from './actions.tsx'
import { CallTable } from './call-table.tsx'
import { useDraft } from './draft.ts'
import { Filters } from './filters.tsx'
import { useSearch } from './search.ts'

interface CallsPageProps {
  query: Query
  stats?: Stats
  report?: ProblemReport
}

export function CallsPage({ query, stats, report }: CallsPageProps): VNode {
  const [paused, setPaused] = useChoice('paused', false)
  const aim = useAim()
  const search = useSearch(query, () => paused || aim.isAiming())
  const draft = useDraft()
  const { soFar } = search
  const isStill = Boolean(soFar || search.data?.wasLong)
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

  const actions = (
    <>
      <EraseButton filters={filters} onErased={search.again} />
      <ExportButton draft={draft} />
      {isStill ? (
        <button type="button" class="button" aria-disabled={soFar && true} onClick={search.again}>
          <Icon name="again" /> Search again
        </button>
      ) : (
        pauseButton
      )}
    </>
  )
  const liveness = paused ? 'Paused: the list is not updating' : 'Newest first, live'

  return (
    <Page title="Calls" subtitle={isStill ? 'Newest first. A long search is not live' : liveness} actions={actions}>
      <Filters filters={filters} tools={stats?.byTool ?? []} draft={draft} />
      {filters.anomaly === 'no_conversation' && (
        <Notice tone="late">
          These calls’ deliveries name no conversation where toolhook looks. <a href={links.quarantine}>Quarantine</a>{' '}
          suggests a setting that finds it.
        </Notice>
      )}
      {soFar ? (
        <>
          <Notice tone="busy">Still searching older calls: {count(soFar.calls.length)} found so far.</Notice>
          {soFar.calls.length > 0 && <CallTable calls={soFar.calls} aim={aim} />}
        </>
      ) : (
        <Loaded from={search}>
          {({ calls, nextCursor }) => (
            <>
              {calls.length > 0 && <CallTable calls={calls} aim={aim} />}
              {calls.length === 0 && (Object.keys(query).length > 0 ? <NoMatch nextCursor={nextCursor} /> : firstSteps)}
              <Pager nextCursor={nextCursor} />
            </>
          )}
        </Loaded>
      )}
    </Page>
  )
}

function NoMatch({ nextCursor }: { nextCursor: string | null }): VNode {
  return (
    <div class="card">
      <EmptyPage nextCursor={nextCursor} icon="search" title="No call matches">
        Names and IDs must match in full, and text is looked for in arguments and results. Change a filter, or{' '}
        <a href={links.calls()}>show every call</a>.
      </EmptyPage>
    </div>
  )
}
