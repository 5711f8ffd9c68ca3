import { useState } from 'preact/hooks'
import { refresh } from './changes.ts'

export interface Action {
  busy: boolean
  outcome?: { succeeded: boolean; message: string }
  /** `write` resolves to a sentence that says what it did. */
  run(write: () => Promise<string>): Promise<void>
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false })

  async function run(write: () => Promise<string>): Promise<void> {
    if (state.busy) return
    setState({ busy: true })
    const outcome = await write().then(
      (message) => ({ succeeded: true, message }),
      (error: Error) => ({ succeeded: false, message: error.message }),
    )
    setState({ busy: false, outcome })
    refresh()
  }

  return { ...state, run }
}
