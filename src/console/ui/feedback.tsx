import type { ComponentChildren, VNode } from 'preact'
import type { Resource } from '../api/use-resource.ts'
import type { Tone } from '../text/terms.ts'
import { Icon, type IconName } from './icon.tsx'

const NOTICE_ICONS: Partial<Record<Tone, IconName>> = { good: 'check', busy: 'clock' }

interface NoticeProps {
  tone: Tone
  onClose?: () => void
  children: ComponentChildren
}

export function Notice({ tone, onClose, children }: NoticeProps): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon name={NOTICE_ICONS[tone] ?? 'warning'} />
      <p>{children}</p>
      {onClose && (
        <button type="button" class="icon-button" aria-label="Close" onClick={onClose}>
          <Icon name="close" />
        </button>
      )}
    </div>
  )
}

export interface EmptyProps {
  icon: IconName
  title: string
  children: ComponentChildren
}

export function Empty({ icon, title, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  )
}

interface LoadedProps<Data> {
  from: Resource<Data>
  children: (data: Data) => VNode
}

/** Stale data stays on screen while refreshing fails; the shell says that it is stale. */
export function Loaded<Data>({ from: { data, error }, children }: LoadedProps<Data>): VNode {
  if (data) return children(data)
  if (error) return <Notice tone="bad">{error.message}</Notice>
  return <div class="loading" role="status" aria-label="Loading" />
}
