import type { VNode } from 'preact'
import type { ProblemReport } from '../../../problems/schemas.ts'
import { links } from '../../state/route.ts'
import { count, plural } from '../../text/format.ts'
import { PROBLEM_LABELS } from '../../text/terms.ts'
import { Icon } from '../../ui/icon.tsx'
import { Ago } from '../../ui/time.tsx'

export function Problems({ report }: { report?: ProblemReport }): VNode | null {
  if (!report?.problems.length) return null
  return (
    <section class="problems" aria-label="Problems">
      {report.problems.map(({ code, count, lastAt, message }) => (
        <div key={code} class="verdict bad">
          <Icon name="warning" />
          <div>
            <h2>{PROBLEM_LABELS[code]}</h2>
            <p>{message}</p>
            {count > 0 && (
              <p class="problem-count muted">
                {count === 1 ? 'Once,' : `${plural(count, 'time')} in the last hour, the latest`} <Ago time={lastAt} />.{' '}
                {code !== 'store_unwritable' && 'It stays here for an hour, even once it is mended. '}
                {code === 'tools_failing' && <a href={links.calls({ execution: 'failed' })}>See the failed tools</a>}
              </p>
            )}
          </div>
        </div>
      ))}
    </section>
  )
}

const MOST_NAMES = 8

/** A subscription to the wrong events looks just like silence, but for these. */
export function Ignored({ report }: { report?: ProblemReport }): VNode | null {
  const ignored = Object.entries(report?.ignored ?? {}).sort(([, a], [, b]) => b - a)
  if (ignored.length === 0) return null
  const named = ignored.slice(0, MOST_NAMES).map(([name, times]) => `${name} (${count(times)})`)
  if (ignored.length > MOST_NAMES) named.push(`and ${count(ignored.length - MOST_NAMES)} more`)
  return (
    <p class="muted">
      Ignored in the last hour, as other kinds of event: {named.join(', ')}. If tool calls are missing, check which
      events the subscription sends, and <code>IGNORE_EVENTS</code>.
    </p>
  )
}
