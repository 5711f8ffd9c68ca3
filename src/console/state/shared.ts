import { useLayoutEffect, useState } from 'preact/hooks'

/** A value that outlives any one component. */
export class Shared<Value> {
  #value: Value
  readonly #listeners = new Set<() => void>()

  constructor(value: Value) {
    this.#value = value
  }

  get value(): Value {
    return this.#value
  }

  set(value: Value): void {
    this.#value = value
    for (const listener of this.#listeners) listener()
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }
}

export function useShared<Value>(shared: Shared<Value>): Value {
  const [, setRendered] = useState(shared.value)
  useLayoutEffect(() => {
    // It may have changed since the render.
    setRendered(shared.value)
    return shared.subscribe(() => setRendered(shared.value))
  }, [shared])
  return shared.value
}
