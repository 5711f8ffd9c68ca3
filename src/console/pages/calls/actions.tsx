import type { VNode } from 'preact'
import { useEffect, useId, useRef, useState } from 'preact/hooks'
import type { ErasureReport } from '../../../erasure/schemas.ts'
import { request, requestJson } from '../../api/client.ts'
import { useAction } from '../../api/use-action.ts'
import { type Query, withQuery } from '../../state/route.ts'
import type { Toast } from '../../state/toast.ts'
import { forgetAnswers } from '../../state/visit.ts'
import { plural } from '../../text/format.ts'
import { download } from '../../ui/download.ts'
import { Icon } from '../../ui/icon.tsx'
import { WriteButton } from '../../ui/write-button.tsx'
import type { Draft } from './draft.ts'

export function ExportButton({ draft }: { draft: Draft }): VNode {
  const action = useAction()

  async function exportView(): Promise<Toast | undefined> {
    const filters = await draft.apply()
    if (!filters) return undefined
    const lines = await (await request(withQuery('v1/export', { ...filters, limit: null }))).blob().catch(() => null)
    if (!lines) return { tone: 'bad', message: 'The export was cut off, so nothing was saved. Try again.' }
    if (lines.size === 0) return { tone: 'late', message: 'No call matches, so there is nothing to export.' }
    return void download(lines, 'calls.jsonl')
  }

  return (
    <button
      type="button"
      class="button"
      aria-disabled={action.busy || undefined}
      onClick={() => action.run(exportView)}
    >
      <Icon name="download" /> {action.busy ? 'Exporting…' : 'Export'}
    </button>
  )
}

interface Erasure {
  target: Query
  whose: string
  report: ErasureReport
}

function amountIn({ calls, deliveries }: ErasureReport): string {
  const quarantined = plural(deliveries, 'quarantined delivery', 'quarantined deliveries')
  return plural(calls, 'call') + (deliveries > 0 ? ` and ${quarantined}` : '')
}

/** For a list of one user's calls, or else of one conversation's. */
export function EraseButton({ filters, onErased }: { filters: Query; onErased(): void }): VNode | null {
  const [asked, setAsked] = useState<Erasure>()
  // Apart, so that Cancel is enabled when the question opens, and takes the keyboard.
  const [counting, action] = [useAction(), useAction()]
  const { userId, conversationKey } = filters
  const [target, noun] = userId ? [{ userId }, 'user'] : [{ conversationKey }, 'conversation']
  if (!userId && !conversationKey) return null

  async function count(): Promise<undefined> {
    const report = await requestJson<ErasureReport>('v1/erasures?dryRun=true', { method: 'POST', json: target })
    setAsked({ target, whose: `${noun} ${userId || conversationKey}`, report })
  }

  async function erase({ target }: Erasure): Promise<Toast> {
    const erasing = requestJson<ErasureReport>('v1/erasures', { method: 'POST', json: target })
    const report = await erasing.finally(() => setAsked(undefined))
    forgetAnswers()
    onErased()
    return { tone: 'good', message: `Erased ${amountIn(report)}.` }
  }

  return (
    <>
      <WriteButton needs="administer" action={counting} onClick={() => counting.run(count)}>
        Erase {noun}…
      </WriteButton>
      {asked && (
        <Question erasure={asked} isBusy={action.busy} onClose={() => setAsked(undefined)}>
          <WriteButton needs="administer" action={action} look="danger" onClick={() => action.run(() => erase(asked))}>
            {action.busy ? 'Erasing…' : 'Erase for good'}
          </WriteButton>
        </Question>
      )}
    </>
  )
}

interface QuestionProps {
  erasure: Erasure
  isBusy: boolean
  onClose(): void
  children: VNode
}

function Question({ erasure: { whose, report }, isBusy, onClose, children }: QuestionProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null)
  const id = useId()
  useEffect(() => dialog.current?.showModal(), [])
  return (
    <dialog ref={dialog} class="card question" aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>Erase {amountIn(report)}?</h2>
      <p>
        That is all that toolhook holds of <strong>{whose}</strong>, whatever the other filters. Their unfinished runs
        and results go too, and it cannot be undone.
      </p>
      <p class="muted">Backups and the platform keep their copies.</p>
      <div class="actions">
        <button type="button" class="button" disabled={isBusy} onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        {children}
      </div>
    </dialog>
  )
}
