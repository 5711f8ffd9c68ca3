import type { ComponentChild, VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { isJson } from '../../support/json/values.ts'
import { indented } from '../json/layout.ts'
import { count } from '../text/format.ts'
import { CopyButton } from './copy-button.tsx'
import { download } from './download.ts'

/** A body may run to megabytes, which would take the browser seconds to lay out. */
const MOST_CHARACTERS = 40_000

const COLOURED = new Set(['key', 'string', 'number', 'literal'])

interface JsonViewProps {
  text: string
  what: string
  /** For what a person decides about: all of it shows, however long, with no scrolling of its own. */
  unclipped?: boolean
}

/** Shows JSON indented and coloured, and any other text as it is. */
export function JsonView({ text, what, unclipped = false }: JsonViewProps): VNode {
  return useMemo(() => {
    const { parts, cut } = partsOf(text, unclipped)
    return (
      <div class={unclipped ? 'code unclipped' : 'code'}>
        <pre tabIndex={unclipped ? undefined : 0}>{parts}</pre>
        <CopyButton text={text} what={what} />
        {cut && (
          <p class="code-cut">
            This is only the start of {count(text.length)} characters.{' '}
            <button
              type="button"
              class="link"
              onClick={() => download(new Blob([text], { type: 'application/json' }), `${what}.json`)}
            >
              Download it whole
            </button>
          </p>
        )}
      </div>
    )
  }, [text, what, unclipped])
}

function partsOf(text: string, unclipped: boolean): { parts: ComponentChild[]; cut: boolean } {
  const parts: ComponentChild[] = []
  let room = MOST_CHARACTERS
  let rest = ''
  for (const piece of isJson(text) ? indented(text) : [{ kind: 'text', text }]) {
    const shown = piece.text.slice(0, room)
    if (shown) parts.push(COLOURED.has(piece.kind) ? <span class={`json-${piece.kind}`}>{shown}</span> : shown)
    room -= shown.length
    if (shown === piece.text) continue
    if (!unclipped) return { parts, cut: true }
    // Plain text is much quicker to lay out.
    rest += piece.kind === 'space' ? ' ' : piece.text.slice(shown.length)
  }
  return { parts: [...parts, rest], cut: false }
}
