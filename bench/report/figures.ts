import { median, percentile } from './statistics.ts'

export interface Figure {
  name: string
  measured: string
  target?: { text: string; isMet: boolean }
}

export type Unit = 'x' | 'ms' | 's' | 'µs' | 'B' | 'MB' | '/s' | ''

export function quantity(value: number, unit: Unit = ''): string {
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 }
  const space = ['x', '/s', ''].includes(unit) ? '' : ' '
  return value.toLocaleString('en-US', digits) + space + unit
}

export function note(name: string, measured: string): Figure {
  return { name, measured }
}

function judgedBy(word: string, meets: (value: number, limit: number) => boolean) {
  return (name: string, value: number, limit: number, unit: Unit): Figure => ({
    name,
    measured: quantity(value, unit),
    target: { text: `${word} ${quantity(limit, unit)}`, isMet: meets(value, limit) },
  })
}

export const under = judgedBy('under', (value, limit) => value < limit)
export const atMost = judgedBy('at most', (value, limit) => value <= limit)
export const equalTo = judgedBy('exactly', (value, limit) => value === limit)
export const atLeast = judgedBy('at least', (value, limit) => value >= limit)

/** The median and the extremes of some latencies. */
export function spread(milliseconds: readonly number[]): string {
  const at = (percent: number): string => quantity(percentile(milliseconds, percent), 'ms')
  return `p50 ${at(50)}, p99 ${at(99)}, slowest ${at(100)}`
}

export function pace(calls: number, milliseconds: number): string {
  return `${quantity(milliseconds / 1000, 's')}, ${quantity((calls * 1000) / milliseconds)} calls/s`
}

export function throughput(name: string, { rates, costs }: { rates: number[]; costs: number[] }): Figure {
  const range = `${quantity(Math.min(...rates))} to ${quantity(Math.max(...rates))}`
  return note(name, `${quantity(median(rates), '/s')} (${range}), ${quantity(median(costs), 'µs')} of CPU each`)
}

/** A Markdown table, aligned so that it reads in a terminal too. */
export function table(figures: readonly Figure[]): string {
  const head = ['Figure', 'Measured', 'Target', 'Verdict']
  const rows = figures.map(({ name, measured, target }) =>
    target ? [name, measured, target.text, target.isMet ? 'met' : 'MISSED'] : [name, measured, '', ''],
  )
  const widths = head.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)))
  return [head, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n')
}
