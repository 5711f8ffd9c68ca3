import type { VNode } from 'preact'
import type { Stats, ToolStats, ToolTotal } from '../../../calls/statistics/schemas.ts'
import { MAX_TOOL_NAMES } from '../../../lifecycle/vocabulary.ts'
import { links } from '../../state/route.ts'
import { useChoice } from '../../state/visit.ts'
import { count, duration, percent } from '../../text/format.ts'
import { Card } from '../../ui/layout.tsx'
import { ToolName } from '../../ui/tool-name.tsx'

/** A tool has its other figures once a call has finished. */
type Tool = ToolTotal & Partial<ToolStats>

const SHOWN_AT_FIRST = 12

const COLUMNS = [
  ['total', 'Calls'],
  ['failureRate', 'Failures'],
  ['p50Ms', 'p50'],
  ['p95Ms', 'p95'],
] as const

function withToolFailures(tool: ToolStats | undefined): ToolStats | undefined {
  return tool && { ...tool, failureRate: tool.failureRate + tool.toolFailed / tool.count }
}

export function ToolTable({ stats }: { stats: Stats }): VNode {
  const [order, setOrder] = useChoice<(typeof COLUMNS)[number][0]>('order of tools', 'total')
  const [showAll, setShowAll] = useChoice('all tools', false)
  const finished = new Map(stats.tools.map((tool) => [tool.toolName, tool]))
  const tools = stats.byTool
    .map((tool): Tool => ({ ...withToolFailures(finished.get(tool.toolName)), ...tool }))
    .sort((a, b) => (b[order] ?? -1) - (a[order] ?? -1) || (a.toolName ?? '').localeCompare(b.toolName ?? ''))
  const toggle = tools.length > SHOWN_AT_FIRST && (
    <button type="button" class="link" onClick={() => setShowAll(!showAll)}>
      {showAll ? 'Show fewer' : `Show all ${tools.length}`}
    </button>
  )
  return (
    <Card title="Tools" aside={toggle}>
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
          {(showAll ? tools : tools.slice(0, SHOWN_AT_FIRST)).map((tool) => (
            <ToolRow key={tool.toolName ?? ''} tool={tool} />
          ))}
        </tbody>
      </table>
      <p class="card-note muted">
        Failures are the share of finished calls that failed or timed out, or whose tool failed.
        {tools.some(({ toolName }) => toolName === null) &&
          ` Only ${MAX_TOOL_NAMES} tools are counted by name at a time. Other calls stay under “Other tools”, so a tool’s list can hold more than its count.`}
      </p>
    </Card>
  )
}

function ToolRow({ tool: { toolName, total, failureRate, p50Ms, p95Ms } }: { tool: Tool }): VNode {
  return (
    <tr>
      <td>
        {toolName === null ? (
          <span class="muted">Other tools</span>
        ) : (
          <a class="row-link" href={links.calls({ toolName })}>
            <ToolName name={toolName} />
          </a>
        )}
      </td>
      <td class="numeric">{count(total)}</td>
      <td class="numeric">
        {failureRate === undefined ? (
          '–'
        ) : (
          <span class="rate">
            <span class="meter">
              <i style={{ width: `${failureRate * 100}%` }} />
            </span>
            <span class={failureRate === 0 ? 'muted' : undefined}>{percent(failureRate)}</span>
          </span>
        )}
      </td>
      <td class="numeric">{p50Ms ? duration(p50Ms) : '–'}</td>
      <td class="numeric">{p95Ms ? duration(p95Ms) : '–'}</td>
    </tr>
  )
}
