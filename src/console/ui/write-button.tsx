import type { ComponentChildren, VNode } from 'preact'
import { usePermission, type Write } from '../api/access.ts'
import type { Action } from '../api/use-action.ts'

interface WriteButtonProps {
  needs: Write
  action: Action
  look?: 'primary' | 'danger'
  onClick(event: MouseEvent): void
  onBlur?(): void
  children: ComponentChildren
}

/** Disabled for a role that may not use it. While it is only busy, it keeps the keyboard's focus. */
export function WriteButton({ needs, action, look, children, ...listeners }: WriteButtonProps): VNode {
  const { isAllowed, refusal } = usePermission(needs)
  return (
    <button
      type="button"
      class={`button ${look ?? ''}`}
      disabled={!isAllowed}
      aria-disabled={action.busy || undefined}
      title={refusal}
      {...listeners}
    >
      {children}
    </button>
  )
}

/** Why a button is disabled, in words, as a phone shows no tooltip. */
export function Refusal({ needs }: { needs: Write }): VNode | null {
  const { refusal } = usePermission(needs)
  return refusal ? <span class="refusal muted">{refusal}</span> : null
}
