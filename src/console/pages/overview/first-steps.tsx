import type { VNode } from 'preact'
import type { Stats } from '../../../calls/statistics/schemas.ts'
import type { ProblemReport } from '../../../problems/schemas.ts'
import { links } from '../../state/route.ts'
import { plural } from '../../text/format.ts'
import { Command } from '../../ui/command.tsx'
import { Notice } from '../../ui/feedback.tsx'
import { Ignored } from './problems.tsx'

const WEBHOOK_URL = new URL('webhooks', location.href).href

export function FirstSteps({ stats, report }: { stats?: Stats; report?: ProblemReport }): VNode {
  return (
    <>
      {stats && stats.quarantined > 0 && (
        <Notice tone="late">
          <strong>{plural(stats.quarantined, 'delivery', 'deliveries')} arrived, but could not be read.</strong> Nothing
          is lost.{' '}
          <a href={links.quarantine}>See which settings would read {stats.quarantined === 1 ? 'it' : 'them'}</a>.
        </Notice>
      )}
      <section class="card first-steps">
        <h2>No tool calls yet</h2>
        <p class="muted">They appear here as soon as the first event is read.</p>
        <ol>
          <Step title="Point a subscription here" text={WEBHOOK_URL} what="the address">
            It must sign its deliveries with your WEBHOOK_SECRET.
          </Step>
          <Step title="Or send a sample event" text="npx toolhook send" what="the command">
            Run it in the folder where toolhook runs, so that it finds the same settings.
          </Step>
          <Step title="Or watch it work on simulated traffic" text="npx toolhook demo" what="the command">
            It starts a second toolhook, with throwaway data.
          </Step>
        </ol>
      </section>
      <Ignored report={report} />
    </>
  )
}

function Step({ title, text, what, children }: Record<'title' | 'text' | 'what' | 'children', string>): VNode {
  return (
    <li>
      <strong>{title}</strong>
      <p class="muted">{children}</p>
      <Command text={text} what={what} />
    </li>
  )
}
