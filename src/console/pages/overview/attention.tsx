import type { ComponentChildren, VNode } from 'preact'
import type { Stats } from '../../../calls/statistics/schemas.ts'
import { links } from '../../state/route.ts'
import { count } from '../../text/format.ts'
import type { Term } from '../../text/terms.ts'
import { Notice } from '../../ui/feedback.tsx'
import { Icon, type IconName } from '../../ui/icon.tsx'
import { Elapsed } from '../../ui/time.tsx'

interface Concern extends Term {
  size: number
  hint: ComponentChildren
  icon: IconName
  href: string
}

function concernsOf({ approvals, bySubmission, overdue, oldestQueuedAt, ...stats }: Stats): Concern[] {
  return [
    {
      size: overdue,
      label: 'Overdue',
      hint: 'Should have ended by now',
      tone: 'late',
      icon: 'clock',
      href: links.calls({ overdue: 'true' }),
    },
    {
      size: approvals.live,
      label: 'Awaiting approval',
      hint: 'A person must decide',
      tone: 'asking',
      icon: 'person',
      href: links.approvals,
    },
    {
      size: bySubmission.rejected,
      label: 'Results rejected',
      hint: 'Refused by the platform',
      tone: 'bad',
      icon: 'cross',
      href: links.calls({ submission: 'rejected' }),
    },
    {
      size: bySubmission.failed,
      label: 'Results failed',
      hint: 'Given up after an hour',
      tone: 'bad',
      icon: 'cross',
      href: links.calls({ submission: 'failed' }),
    },
    {
      size: bySubmission.queued,
      label: 'Results queued',
      hint: oldestQueuedAt && (
        <>
          Oldest for <Elapsed since={oldestQueuedAt} />
        </>
      ),
      tone: 'busy',
      icon: 'again',
      href: links.calls({ submission: 'queued' }),
    },
    {
      size: stats.quarantined,
      label: 'Quarantined',
      hint: 'Could not be read',
      tone: 'late',
      icon: 'tray',
      href: links.quarantine,
    },
    {
      size: stats.withoutConversation,
      label: 'No conversation',
      hint: 'Check the envelope',
      tone: 'late',
      icon: 'warning',
      href: links.calls({ anomaly: 'no_conversation' }),
    },
  ]
}

export function Attention({ stats, isOtherwiseWell }: { stats: Stats; isOtherwiseWell: boolean }): VNode | null {
  const concerns = concernsOf(stats).filter(({ size }) => size > 0)
  if (concerns.length === 0) {
    if (!isOtherwiseWell) return null
    return (
      <Notice tone="good">Nothing needs attention: no call is overdue, no approval open and no result stuck.</Notice>
    )
  }
  return (
    <section class="concerns" aria-label="Needs attention">
      {concerns.map(({ size, label, hint, tone, icon, href }) => (
        <a key={label} class={`card concern ${tone}`} href={href}>
          <span class="concern-label">
            <Icon name={icon} />
            {label}
          </span>
          <strong>{count(size)}</strong>
          <span class="concern-hint">{hint}</span>
        </a>
      ))}
    </section>
  )
}
