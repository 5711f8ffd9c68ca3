import type { VNode } from 'preact'
import type { Status } from '../../lifecycle/vocabulary.ts'
import type { Call } from '../api/types.ts'
import { ANOMALY_TERMS, STATUS_TERMS, SUBMISSION_TERMS, type Term } from '../text/terms.ts'
import { Icon, type IconName } from './icon.tsx'

export const STATUS_ICONS: Record<Status, IconName> = {
  PENDING: 'ring',
  EXECUTING: 'running',
  REQUIRES_CONFIRMATION: 'person',
  COMPLETED: 'check',
  FAILED: 'cross',
  CANCELLED: 'dash',
  TIMED_OUT: 'clock',
}

export function Badge({ label, tone, icon }: Term & { icon?: IconName }): VNode {
  return (
    <span class={`badge ${tone}`}>
      {icon && <Icon name={icon} />}
      {label}
    </span>
  )
}

export function StatusBadge({ status }: { status: Status }): VNode {
  return <Badge {...STATUS_TERMS[status]} icon={STATUS_ICONS[status]} />
}

/** The status where there is no room for its name. */
export function StatusMark({ status }: { status: Status }): VNode {
  const { label, tone } = STATUS_TERMS[status]
  return (
    <span class={`mark ${tone}`} role="img" aria-label={label} title={label}>
      <Icon name={STATUS_ICONS[status]} />
    </span>
  )
}

/** What is amiss with a call, beyond its status. */
export function Flags({ call: { overdue, submission, anomalies } }: { call: Call }): VNode {
  const undelivered = submission && submission.state !== 'delivered' && submission.state
  const oddities = anomalies.map((anomaly) => ANOMALY_TERMS[anomaly].label).join(', ')
  return (
    <>
      {overdue && <Badge label="Overdue" tone="late" />}
      {undelivered && <Badge label={`Result ${undelivered}`} tone={SUBMISSION_TERMS[undelivered].tone} />}
      {oddities && (
        <span class="mark late" role="img" aria-label={oddities} title={oddities}>
          <Icon name="warning" />
        </span>
      )}
    </>
  )
}
