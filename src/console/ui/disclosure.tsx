import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Icon } from './icon.tsx'

/** Renders its content only while it is open. */
export function Disclosure({ summary, children }: { summary: ComponentChildren; children: ComponentChildren }): VNode {
  const [open, setOpen] = useState(false)
  return (
    <details class="disclosure" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        {summary}
      </summary>
      {open && children}
    </details>
  )
}
