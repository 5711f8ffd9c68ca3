import type { VNode } from 'preact'
import type { Status } from '../../lifecycle/vocabulary.ts'
import type { Call } from '../api/types.ts'
import { isHeld, mishapOf } from '../text/explain.ts'
import { ANOMALY_TERMS, EXECUTION_TERMS, STATUS_TERMS, SUBMISSION_TERMS, type Term } from '../text/terms.ts'
import { Icon, type IconName } from './icon.tsx'

const STATUS_ICONS: Record<Status, IconName> = {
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

export interface Standing extends Term {
  icon: IconName
}

/** How a call stands, in one look. What toolhook knows of its tool says more than the platform's status. */
export function standingOf(call: Call): Standing {
  const { status } = call
  const mishap = mishapOf(call)
  if (isHeld(call)) return { ...EXECUTION_TERMS.held, icon: 'person' }
  if (mishap && mishap !== STATUS_TERMS[status]) return { ...mishap, icon: 'warning' }
  if (call.dismissed && call.phase === 'pre-terminal') return { label: 'Dismissed', tone: 'quiet', icon: 'dash' }
  return { ...STATUS_TERMS[status], icon: STATUS_ICONS[status] }
}

/** For where there is no room for its name. */
export function Mark({ label, tone, icon }: Standing): VNode {
  return (
    <span class={`mark ${tone}`} role="img" aria-label={label} title={label}>
      <Icon name={icon} />
    </span>
  )
}

/** What is amiss with a call, beyond its status. */
export function Flags({ call: { overdue, dismissed, submission, execution, anomalies } }: { call: Call }): VNode {
  const undelivered = submission && submission.state !== 'delivered' && submission.state
  const oddities = anomalies.map((anomaly) => ANOMALY_TERMS[anomaly].label).join(', ')
  return (
    <>
      {overdue && <Badge label="Overdue" tone="late" />}
      {dismissed && <Badge label="Dismissed" tone="quiet" />}
      {execution && execution.state !== 'succeeded' && <Badge {...EXECUTION_TERMS[execution.state]} />}
      {undelivered && <Badge label={`Result ${undelivered}`} tone={SUBMISSION_TERMS[undelivered].tone} />}
      {oddities && <Mark label={oddities} tone="late" icon="warning" />}
    </>
  )
}
