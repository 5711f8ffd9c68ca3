import { useRef } from 'preact/hooks'

const AIMING_MS = 2000

export interface Aim {
  isAiming(): boolean
  /** For the element around the rows. */
  listeners: Record<'onPointerMove' | 'onPointerDown' | 'onFocusIn', () => void>
}

/** A live list stays put for a moment after the pointer or the keyboard moves in it, so that a click hits its row. */
export function useAim(): Aim {
  const aimedAt = useRef(Number.NEGATIVE_INFINITY)

  function aim(): void {
    aimedAt.current = performance.now()
  }

  return {
    isAiming: () => performance.now() - aimedAt.current < AIMING_MS,
    listeners: { onPointerMove: aim, onPointerDown: aim, onFocusIn: aim },
  }
}
