import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { ToolStats } from '../../../calls/statistics/schemas.ts'
import { links } from '../../state/route.ts'
import { count, duration, percent } from '../../text/format.ts'
import { Empty } from '../../ui/feedback.tsx'
import { Card } from '../../ui/layout.tsx'

const SHOWN_AT_FIRST = 12

const COLUMNS = [
  ['count', 'Calls'],
  ['failureRate', 'Failures'],
  ['p50Ms', 'p50'],
  ['p95Ms', 'p95'],
] as const

export function ToolTable({ tools }: { tools: ToolStats[] }): VNode {
  const [order, setOrder] = useState<(typeof COLUMNS)[number][0]>('count')
  const [showAll, setShowAll] = useState(false)
  const sorted = tools.toSorted((a, b) => (b[order] ?? 0) - (a[order] ?? 0))
  const toggle = tools.length > SHOWN_AT_FIRST && (
    <button type="button" class="link" onClick={() => setShowAll(!showAll)}>
      {showAll ? 'Show fewer' : `Show all ${tools.length}`}
    </button>
  )
  return (
    <Card title="Tools" aside={toggle}>
      {tools.length === 0 ? (
        <Empty icon="overview" title="No call has finished yet">
          A tool’s figures appear when its first call ends.
        </Empty>
      ) : (
        <table class="table tools">
          <thead>
            <tr>
              <th>Tool</th>
              {COLUMNS.map(([figure, label]) => (
                <th key={figure} class={`numeric ${figure}`} aria-sort={figure === order ? 'descending' : undefined}>
                  <button type="button" onClick={() => setOrder(figure)}>
                    {label}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {(showAll ? sorted : sorted.slice(0, SHOWN_AT_FIRST)).map((tool) => (
              <ToolRow key={tool.toolName ?? ''} tool={tool} />
            ))}
          </tbody>
        </table>
      )}
    </Card>
  )
}

function ToolRow({ tool: { toolName, failureRate, p50Ms, p95Ms, ...tool } }: { tool: ToolStats }): VNode {
  return (
    <tr>
      <td>
        {toolName === null ? (
          <span class="muted">Other tools</span>
        ) : (
          <a class="tool row-link" href={links.calls({ toolName })}>
            {toolName}
          </a>
        )}
      </td>
      <td class="numeric">{count(tool.count)}</td>
      <td class="numeric">
        <span class="rate">
          <span class="meter">
            <i style={{ width: `${failureRate * 100}%` }} />
          </span>
          <span class={failureRate === 0 ? 'muted' : undefined}>{percent(failureRate)}</span>
        </span>
      </td>
      <td class="numeric">{p50Ms === null ? '–' : duration(p50Ms)}</td>
      <td class="numeric">{p95Ms === null ? '–' : duration(p95Ms)}</td>
    </tr>
  )
}
