import type { ComponentChild, VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { isJson } from '../../support/json/values.ts'
import { indented } from '../json/layout.ts'
import { count } from '../text/format.ts'
import { CopyButton } from './copy-button.tsx'

/** A body may run to megabytes, which would take the browser seconds to lay out. */
const MOST_CHARACTERS = 40_000

const COLOURED = new Set(['key', 'string', 'number', 'literal'])

/** Shows JSON indented and coloured, and any other text as it is. */
export function JsonView({ text, what }: { text: string; what: string }): VNode {
  return useMemo(() => {
    const { parts, cut } = partsOf(text)
    return (
      <div class="code">
        <pre>{parts}</pre>
        <CopyButton text={text} what={what} />
        {cut && (
          <p class="code-cut">
            This is only the start of {count(text.length)} characters.{' '}
            <button type="button" class="link" onClick={() => download(text, what)}>
              Download it whole
            </button>
          </p>
        )}
      </div>
    )
  }, [text, what])
}

function partsOf(text: string): { parts: ComponentChild[]; cut: boolean } {
  const parts: ComponentChild[] = []
  let room = MOST_CHARACTERS
  for (const piece of isJson(text) ? indented(text) : [{ kind: 'text', text }]) {
    const shown = piece.text.slice(0, room)
    parts.push(COLOURED.has(piece.kind) ? <span class={`json-${piece.kind}`}>{shown}</span> : shown)
    if (shown !== piece.text) return { parts, cut: true }
    room -= shown.length
  }
  return { parts, cut: false }
}

function download(text: string, name: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/json' }))
  Object.assign(document.createElement('a'), { href, download: `${name}.json` }).click()
  URL.revokeObjectURL(href)
}
