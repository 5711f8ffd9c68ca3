import { useState } from 'preact/hooks'
import { session } from './session.ts'

/** A page as it was left, at one entry of the browser's history. */
export interface Visit {
  readonly path: string
  /** What the user chose, such as an order or a pause. */
  readonly choices: Map<string, unknown>
  /** The last data, so that the page is whole again before it is scrolled. */
  readonly answers: Map<string, unknown>
  scrollY: number
  focusedLink?: string | null
}

const MOST_VISITS = 20

const visits = new Map<number, Visit>()
let current: Visit | undefined

history.scrollRestoration = 'manual'
session.subscribe(forgetAnswers)

export function forgetAnswers(): void {
  for (const { answers } of visits.values()) answers.clear()
}

/** Leaves the present visit for that of the history's entry. Choices outlast a change of filters or of page. */
export function beginVisit(path: string): void {
  if (current) Object.assign(current, { scrollY, focusedLink: document.activeElement?.getAttribute('href') })
  const id: number = history.state ?? Math.random()
  history.replaceState(id, '')
  const choices = new Map(current?.path === path ? current.choices : [])
  current = visits.get(id) ?? { path, choices, answers: new Map(), scrollY: 0 }
  visits.delete(id)
  visits.set(id, current)
  for (const old of [...visits.keys()].slice(0, -MOST_VISITS)) visits.delete(old)
}

export function visit(): Visit {
  return current as Visit
}

/** As `useState`, but Back and Forward return to the value. */
export function useChoice<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const [, setRendered] = useState({})
  const { choices } = visit()

  function choose(value: Value): void {
    choices.set(name, value)
    setRendered({})
  }

  return [(choices.get(name) as Value | undefined) ?? initial, choose]
}
