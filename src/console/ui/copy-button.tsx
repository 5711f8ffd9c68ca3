import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Icon } from './icon.tsx'

const CONFIRMATION_MS = 1500

export function CopyButton({ text, what }: { text: string; what: string }): VNode | null {
  const [copied, setCopied] = useState(false)

  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text)
    setCopied(true)
    setTimeout(() => setCopied(false), CONFIRMATION_MS)
  }

  // Browsers offer the clipboard only to HTTPS and localhost.
  if (!isSecureContext) return null
  const label = copied ? 'Copied' : `Copy ${what}`
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={copy}>
      <Icon name={copied ? 'check' : 'copy'} />
    </button>
  )
}
