import type { VNode } from 'preact'
import type { Stats } from '../../../calls/statistics/schemas.ts'
import type { ProblemReport } from '../../../problems/schemas.ts'
import type { Resource } from '../../api/use-resource.ts'
import { plural } from '../../text/format.ts'
import { Loaded } from '../../ui/feedback.tsx'
import { Page } from '../../ui/layout.tsx'
import { Attention } from './attention.tsx'
import { FirstSteps } from './first-steps.tsx'
import { OutcomeChart } from './outcome-chart.tsx'
import { Ignored, Problems } from './problems.tsx'
import { LatestFailures, WaitingNow } from './shortlists.tsx'
import { ToolTable } from './tool-table.tsx'

export function OverviewPage({ stats, report }: { stats: Resource<Stats>; report?: ProblemReport }): VNode {
  const subtitle = stats.data && `${plural(stats.data.total, 'call')} retained, across the whole deployment`
  return (
    <Page title="Overview" subtitle={subtitle}>
      {/* These come even while the store is down, and the figures do not. */}
      <Problems report={report} />
      <Loaded from={stats}>
        {(data) =>
          data.total === 0 ? (
            <FirstSteps stats={data} report={report} />
          ) : (
            <>
              <Attention stats={data} isOtherwiseWell={report?.problems.length === 0 && !stats.error} />
              <div class="halves">
                <WaitingNow stats={data} />
                <LatestFailures />
              </div>
              <OutcomeChart stats={data} />
              <ToolTable stats={data} />
              <Ignored report={report} />
            </>
          )
        }
      </Loaded>
    </Page>
  )
}
