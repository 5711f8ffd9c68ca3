import type { VNode } from 'preact'
import type { Call } from '../api/types.ts'
import { Icon } from './icon.tsx'

export function ApprovalLink({ call: { approvalUrl } }: { call: Call }): VNode | null {
  if (!approvalUrl) return null
  return (
    <a class="button" href={approvalUrl} target="_blank" rel="noreferrer">
      Review <Icon name="outward" />
    </a>
  )
}
