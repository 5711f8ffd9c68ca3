import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Deployment } from './deployment.ts'
import type { InflictedFault } from './fault.ts'
import type { Verdict } from './trial.ts'

const EXAMPLES = 3

export function hasPassed({ findings }: Verdict): boolean {
  return Object.values(findings).every((breaches) => breaches.length === 0)
}

/** A Markdown table with a column for each topology, then examples of each breach. */
export function report(verdicts: ReadonlyMap<string, Verdict>): string {
  const columns = [...verdicts.values()].map(({ figures, findings }) => {
    const counts = Object.entries(findings).map(([name, breaches]) => [name, breaches.length] as const)
    return new Map([...Object.entries(figures), ...counts])
  })
  const rows = [...(columns[0]?.keys() ?? [])].map((name) => {
    const counts = columns.map((column) => column.get(name) ?? 0)
    const total = counts.reduce((sum, count) => sum + count)
    return row(
      name,
      [...counts, total].map((count) => count.toLocaleString('en')),
    )
  })
  const headings = [...verdicts.keys(), 'total']
  const examples = [...verdicts].flatMap(([topology, { findings }]) =>
    Object.entries(findings).flatMap(([name, breaches]) =>
      breaches.slice(0, EXAMPLES).map((breach) => `${topology}, ${name}: ${breach}`),
    ),
  )
  return [
    row('', headings),
    row(
      '---',
      headings.map(() => '--:'),
    ),
    ...rows,
    '',
    ...examples,
  ].join('\n')
}

/** Keeps what a diagnosis needs, and says where. */
export function keepRecords(
  { replicas, platform, follower }: Deployment,
  faults: readonly InflictedFault[],
  found: unknown,
): string {
  const dir = mkdtempSync(join(tmpdir(), 'toolhook-chaos-'))
  for (const [name, { output }] of replicas) writeFileSync(join(dir, `${name}.log`), output)
  const records = { faults, platform: platform.requests, stream: follower.events, findings: found }
  for (const [name, record] of Object.entries(records)) {
    writeFileSync(join(dir, `${name}.json`), JSON.stringify(record, null, 1))
  }
  return dir
}

function row(label: string, cells: readonly string[]): string {
  return `| ${label.padEnd(35)} | ${cells.map((cell) => cell.padStart(8)).join(' | ')} |`
}
