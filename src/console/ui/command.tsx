import type { VNode } from 'preact'
import { CopyButton } from './copy-button.tsx'

/** Text to paste elsewhere: a command, an address or settings. */
export function Command({ text, what }: { text: string; what: string }): VNode {
  return (
    <div class="command">
      <code>{text}</code>
      <CopyButton text={text} what={what} />
    </div>
  )
}
