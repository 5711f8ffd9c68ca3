import type { VNode } from 'preact'
import type { Call } from '../api/types.ts'
import { useNow } from '../state/clock.ts'
import { executionMsOf, startOf } from '../text/explain.ts'
import { ago, dateAndTime, duration, span } from '../text/format.ts'

export function Ago({ time }: { time: string }): VNode {
  return (
    <time dateTime={time} title={dateAndTime(time)}>
      {ago(useNow() - Date.parse(time))}
    </time>
  )
}

export function Elapsed({ since }: { since: string }): VNode {
  return <>{span(useNow() - Date.parse(since))}</>
}

const URGENT_MS = 60_000

export function Countdown({ deadline }: { deadline: string }): VNode {
  const left = Date.parse(deadline) - useNow()
  return (
    <time class={left < URGENT_MS ? 'countdown urgent' : 'countdown'} dateTime={deadline} title={dateAndTime(deadline)}>
      {left > 0 ? `${span(left)} left` : `${span(-left)} late`}
    </time>
  )
}

/** How long a call ran, or how long it has been open. */
export function CallDuration({ call }: { call: Call }): VNode {
  if (call.phase === 'pre-terminal') return <Elapsed since={startOf(call)} />
  const ms = executionMsOf(call)
  return ms === null ? <span class="muted">–</span> : <span>{duration(ms)}</span>
}
