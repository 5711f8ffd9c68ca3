import type { VNode } from 'preact'

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5'

const PATHS = {
  overview: 'M2.5 13.5v-5M6.2 13.5v-11M9.8 13.5v-7.5M13.5 13.5v-3.5',
  list: 'M5.5 4h8.5M5.5 8h8.5M5.5 12h8.5M2.25 4h.01M2.25 8h.01M2.25 12h.01',
  person: 'M8 2a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5M2.75 14c.3-2.6 2.3-4 5.25-4s4.95 1.4 5.25 4',
  tray: 'M2 9l1.8-6h8.4l1.8 6v4h-12zM2 9h3.5l.75 1.5h3.5l.75-1.5h3.5',
  book: 'M8 4c-1.3-1-3.5-1.3-6-1v9.5c2.5-.3 4.7 0 6 1c1.3-1 3.5-1.3 6-1v-9.5c-2.5-.3-4.7 0-6 1v9.5',
  contrast: `${RING}v12.5M8 5h3M8 8h4M8 11h3`,
  leave: 'M6 2.5h-3v11h3M7 8h7M11 5l3 3l-3 3',
  check: `${RING}M5.4 8.2l1.8 1.8l3.4-3.8`,
  cross: `${RING}M6 6l4 4M10 6l-4 4`,
  clock: `${RING}M8 4.75v3.4l2.2 1.3`,
  dash: `${RING}M5.5 8h5`,
  running: `${RING}M6.75 5.75v4.5l3.5-2.25z`,
  ring: RING,
  warning: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5h.01',
  close: 'M4.5 4.5l7 7M11.5 4.5l-7 7',
  chevron: 'M6 4l4 4l-4 4',
  outward: 'M5 11l6-6M6 4.75h5.25v5.25',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8h.5',
  again: 'M13.2 9.5a5.4 5.4 0 1 1-1-4.9l1.3 1.4M13.5 2.5v3.5h-3.5',
  download: 'M8 2.5v8M4.75 7.5l3.25 3.25l3.25-3.25M3 13.5h10',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  play: 'M5 3.25v9.5l7.5-4.75z',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.4 10.4l3.1 3.1',
  waterfall: 'M2 4h5M5 8h6M9.5 12h4.5',
}

export type IconName = keyof typeof PATHS

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}
