import type { VNode } from 'preact'
import { UNNAMED_TOOL } from '../text/terms.ts'

/** Names often differ only at their end, so a long one wraps, between its words where it can. */
export function ToolName({ name }: { name: string | null }): VNode {
  const words = (name ?? UNNAMED_TOOL).split(/(?<=[_./])(?![_./])/)
  return <span class="tool">{words.flatMap((word, index) => (index === 0 ? word : [<wbr key={index} />, word]))}</span>
}
