import { Shared, useShared } from './shared.ts'

const seconds = new Shared(0)
setInterval(() => seconds.set(seconds.value + 1), 1000)

/** The time. The component renders again each second, in step with every other that shows it. */
export function useNow(): number {
  useShared(seconds)
  return Date.now()
}
