import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Period, Stats } from '../../../calls/statistics/schemas.ts'
import { TERMINAL_STATUSES, type TerminalStatus } from '../../../platform/wire.ts'
import { useChoice } from '../../state/visit.ts'
import { count, hourAndMinute } from '../../text/format.ts'
import { STATUS_TERMS } from '../../text/terms.ts'
import { Card } from '../../ui/layout.tsx'

const RANGES = [
  { series: 'lastHour', label: 'Last hour', unit: 'minute', ticks: /:\d0$/ },
  { series: 'lastDay', label: 'Last day', unit: 'hour', ticks: /^(00|04|08|12|16|20):/ },
] as const

/** From the axis up: failures lie on it, where their heights are easiest to compare. */
const STACK: TerminalStatus[] = ['FAILED', 'TIMED_OUT', 'CANCELLED', 'COMPLETED']

function totalOf({ byStatus }: Period): number {
  return STACK.reduce((sum, status) => sum + byStatus[status], 0)
}

const FEWEST_PERIODS = 24

/** A young deployment's few bars get more of the room. */
function withoutQuietStart(periods: Period[]): Period[] {
  const first = periods.findIndex((period) => totalOf(period) > 0)
  return periods.slice(Math.max(0, Math.min(first, periods.length - FEWEST_PERIODS)))
}

/** The next round number whose half is whole too. */
function axisTop(tallest: number): number {
  const step = Math.max(2, 10 ** Math.floor(Math.log10(tallest)))
  return Math.max(1, Math.ceil(tallest / step)) * step
}

export function OutcomeChart({ stats }: { stats: Stats }): VNode {
  const [range, setRange] = useChoice<(typeof RANGES)[number]>('range of the chart', RANGES[0])
  const [pointedAt, setPointedAt] = useState<string>()
  const periods = withoutQuietStart(stats[range.series])
  const pointed = periods.find(({ from }) => from === pointedAt)
  const top = axisTop(Math.max(...periods.map(totalOf)))
  const sumOf = (status: TerminalStatus): number =>
    (pointed ? [pointed] : periods).reduce((sum, { byStatus }) => sum + byStatus[status], 0)

  const switcher = (
    <div class="segments">
      {RANGES.map((each) => (
        <button key={each.series} type="button" aria-pressed={each === range} onClick={() => setRange(each)}>
          {each.label}
        </button>
      ))}
    </div>
  )

  return (
    <Card title="Calls by outcome" aside={switcher}>
      <div class="legend">
        {TERMINAL_STATUSES.map((status) => (
          <span key={status} class={`swatch ${STATUS_TERMS[status].tone}`}>
            {STATUS_TERMS[status].label} <strong>{count(sumOf(status))}</strong>
          </span>
        ))}
        <span class="legend-note">
          {pointed ? `In the ${range.unit} from ${hourAndMinute(pointed.from)}` : `A bar for each ${range.unit}`}
        </span>
      </div>
      <div class="chart" role="img" aria-label={`Finished calls in each ${range.unit}, by outcome`}>
        <div class="chart-scale">
          <span>{count(top)}</span>
          <span>{count(top / 2)}</span>
          <span>0</span>
        </div>
        <div class="chart-bars" onPointerLeave={() => setPointedAt(undefined)}>
          {periods.map((period) => (
            <div key={period.from} class="chart-bar" onPointerEnter={() => setPointedAt(period.from)}>
              {STACK.filter((status) => period.byStatus[status] > 0).map((status) => (
                <i
                  key={status}
                  class={STATUS_TERMS[status].tone}
                  style={{ height: `${(100 * period.byStatus[status]) / top}%` }}
                />
              ))}
              {range.ticks.test(hourAndMinute(period.from)) && <span>{hourAndMinute(period.from)}</span>}
            </div>
          ))}
        </div>
      </div>
    </Card>
  )
}
