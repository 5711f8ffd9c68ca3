import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { useNow } from '../../state/clock.ts'
import { links } from '../../state/route.ts'
import { dateAndTime, duration, plural, span } from '../../text/format.ts'
import { Mark } from '../../ui/badges.tsx'
import { Card } from '../../ui/layout.tsx'
import { ToolName } from '../../ui/tool-name.tsx'
import { axisOf } from './axis.ts'
import type { Bar } from './bars.ts'

/** Only a run with an open call is drawn again as time passes. */
export function Waterfall({ title, bars }: { title: string; bars: Bar[] }): VNode {
  const now = useNow()
  const isOpen = bars.some(({ end }) => end === null)
  return useMemo(() => draw(title, bars, now), [title, bars, isOpen && now])
}

function draw(title: string, bars: Bar[], now: number): VNode {
  const endOf = ({ start, end }: Bar): number => end ?? Math.max(start, now)
  const origin = bars[0]?.start ?? now
  const { placeOf, ticks, folds } = axisOf(bars.flatMap((bar) => [bar.start, endOf(bar)]))
  const stretch = (from: number, to = from): { left: string; width: string } => ({
    left: `${100 * placeOf(from)}%`,
    width: `${100 * (placeOf(to) - placeOf(from))}%`,
  })
  const summary = `${plural(bars.length, 'call')}, from ${dateAndTime(new Date(origin).toISOString())}`

  return (
    <Card title={title} aside={<span class="muted">{summary}</span>}>
      <div class="waterfall-row waterfall-axis" aria-hidden="true">
        <span class="waterfall-track">
          {ticks.map((time) => (
            <span key={time} class="tick" style={stretch(time)}>
              {time === origin ? '0' : duration(time - origin)}
            </span>
          ))}
          {folds.map(({ from, to }) => (
            <span key={from} class="fold" style={stretch(from, to)}>
              {span(to - from)}
            </span>
          ))}
        </span>
      </div>
      {bars.map((bar) => (
        <a key={bar.key} class="waterfall-row" href={links.call(bar.key)}>
          <Mark {...bar.standing} />
          <span>
            <ToolName name={bar.toolName} />
            <span class="clip muted">{bar.note}</span>
          </span>
          <span class="waterfall-track">
            {ticks.map((time) => (
              <span key={time} class="tick" style={stretch(time)} />
            ))}
            <i
              class={`${bar.standing.tone} ${bar.end === null ? 'open' : ''}`}
              style={stretch(bar.start, endOf(bar))}
            />
            {folds.map(({ from, to }) => (
              <span key={from} class="fold" style={stretch(from, to)} />
            ))}
          </span>
          <span class="numeric">{(bar.end === null ? span : duration)(endOf(bar) - bar.start)}</span>
        </a>
      ))}
      {folds.length > 0 && (
        <p class="card-note muted">A shaded stretch is not to scale: no call starts or ends in it.</p>
      )}
    </Card>
  )
}
