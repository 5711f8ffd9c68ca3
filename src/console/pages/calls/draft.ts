import type { RefObject } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { requestJson } from '../../api/client.ts'
import type { Call, Calls } from '../../api/types.ts'
import { go, links, type Query, route, withQuery } from '../../state/route.ts'

/** What typed text may be, by filter. Of those that some call has in full, the first counts. */
export const ID_FIELDS = new Map([
  ['toolCallId', 'Call ID'],
  ['conversationKey', 'Conversation'],
  ['userId', 'User'],
  ['toolName', 'Tool'],
  ['runId', 'Run'],
])

/** What has been typed, and is not yet among the filters. Whatever uses the filters applies it first. */
export interface Draft {
  form: RefObject<HTMLFormElement | null>
  /** The filter that the last text was taken for. */
  guess?: { name: string; text: string }
  /** Shows the calls under the typed filters and these. It gives them all, unless it cannot show such a list. */
  apply(changes?: Query): Promise<Query | undefined>
}

async function fieldFor(text: string): Promise<string> {
  const isUsed = (name: string): Promise<boolean> =>
    requestJson<Calls>(withQuery('v1/calls', { [name]: text, limit: '1' })).then(
      ({ calls }) => calls.length > 0,
      () => false,
    )
  const names = [...ID_FIELDS.keys()]
  return names[(await Promise.all(names.map(isUsed))).indexOf(true)] ?? 'q'
}

async function isKey(text: string): Promise<boolean> {
  if (!/^[\w-]{30,}$/.test(text)) return false
  return (await requestJson<Call>(`v1/calls/${text}`).catch(() => undefined)) !== undefined
}

export function useDraft(): Draft {
  const form = useRef<HTMLFormElement>(null)
  const [guess, setGuess] = useState<Draft['guess']>()

  async function apply(changes: Query = {}): Promise<Query | undefined> {
    const fields = form.current
    // A time that is half typed has no value, and would be left out.
    if (!fields?.reportValidity()) return undefined
    const { text: written = '', ...times } = Object.fromEntries(new FormData(fields)) as Record<string, string>
    const typed: Query = {}
    for (const [name, time] of Object.entries(times)) if (time) typed[name] = new Date(time).toISOString()
    const text = written.trim()
    if (text) {
      const [isOfOneCall, name] = await Promise.all([isKey(text), fieldFor(text)])
      if (!fields.isConnected) return undefined
      if (isOfOneCall) return void go(links.call(text))
      typed[name] = text
      setGuess({ name, text })
    }
    // What has been typed meanwhile stays.
    for (const input of fields.querySelectorAll('input'))
      if (input.value === (times[input.name] ?? written)) input.value = ''
    const filters = { ...route.value.query, cursor: null, ...changes, ...typed }
    go(links.calls(filters))
    return filters
  }

  return { form, guess, apply }
}
