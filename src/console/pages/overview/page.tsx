import type { VNode } from 'preact'
import type { Stats } from '../../../calls/statistics/schemas.ts'
import type { Resource } from '../../api/use-resource.ts'
import { plural } from '../../text/format.ts'
import { Loaded } from '../../ui/feedback.tsx'
import { FirstSteps } from '../../ui/first-steps.tsx'
import { Page } from '../../ui/layout.tsx'
import { Attention } from './attention.tsx'
import { OutcomeChart } from './outcome-chart.tsx'
import { LatestFailures, WaitingNow } from './shortlists.tsx'
import { ToolTable } from './tool-table.tsx'

export function OverviewPage({ stats }: { stats: Resource<Stats> }): VNode {
  const subtitle = stats.data && `${plural(stats.data.total, 'call')} retained, across the whole deployment`
  return (
    <Page title="Overview" subtitle={subtitle}>
      <Loaded from={stats}>{(data) => <Figures stats={data} />}</Loaded>
    </Page>
  )
}

function Figures({ stats }: { stats: Stats }): VNode {
  if (stats.total === 0) {
    return (
      <>
        {stats.quarantined > 0 && <Attention stats={stats} />}
        <FirstSteps />
      </>
    )
  }
  return (
    <>
      <Attention stats={stats} />
      <div class="halves">
        <WaitingNow stats={stats} />
        <LatestFailures />
      </div>
      <OutcomeChart stats={stats} />
      <ToolTable tools={stats.tools} />
    </>
  )
}
