import { useState } from 'preact/hooks'
import { announce, type Toast, toast } from '../state/toast.ts'
import { refresh } from './changes.ts'

/** It gives news only of what the page will not show by itself. */
export type Act = () => Promise<Toast | undefined>

export interface Action {
  busy: boolean
  run(act: Act): Promise<void>
}

export function useAction(): Action {
  const [busy, setBusy] = useState(false)

  async function run(act: Act): Promise<void> {
    if (busy) return
    setBusy(true)
    toast.set(null)
    const news = await act().catch(({ message }: Error): Toast => ({ tone: 'bad', message }))
    if (news) announce(news)
    setBusy(false)
    refresh()
  }

  return { busy, run }
}
