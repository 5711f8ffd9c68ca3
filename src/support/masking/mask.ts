import type { Span } from '../json/scan.ts'
import { edited } from '../text-edits.ts'

export const MASK = '[redacted]'

/** Spans that overlap or touch become one mask, also with those that the text has already. */
export function withMasksOver(text: string, spans: readonly Span[]): string {
  if (spans.length === 0) return text
  const all = [...spans]
  for (let at = text.indexOf(MASK); at !== -1; at = text.indexOf(MASK, at + 1)) all.push([at, at + MASK.length])
  const merged: [number, number][] = []
  for (const [start, end] of all.sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1)
    if (last && start <= last[1]) last[1] = Math.max(last[1], end)
    else merged.push([start, end])
  }
  return edited(
    text,
    merged.values().map((span) => ({ span, text: MASK })),
  )
}
