import type { ComponentChildren, VNode } from 'preact'
import { useChoice } from '../state/visit.ts'
import { Icon } from './icon.tsx'

interface DisclosureProps {
  /** Unique on its page. */
  name: string
  summary?: ComponentChildren
  children: ComponentChildren
}

/** Renders its content only while it is open. */
export function Disclosure({ name, summary = name, children }: DisclosureProps): VNode {
  const [open, setOpen] = useChoice(`open ${name}`, false)
  return (
    <details class="disclosure" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        {summary}
      </summary>
      {open && children}
    </details>
  )
}
