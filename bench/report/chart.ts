import { quantity } from './figures.ts'

export interface Bar {
  label: string
  value: number
  isOurs: boolean
}

const WIDTH = 760
const MARGIN = 20
const BARS_LEFT = 280
const LONGEST_BAR = 390
const BARS_TOP = 52
const ROW_HEIGHT = 32

// The chart brings its own background, because a page's theme need not be the one that the browser prefers.
const STYLE = `
    svg { --paper: #ffffff; --edge: #d1d9e0; --ink: #1f2328; --ours: #0969da; --theirs: #9aa4af }
    @media (prefers-color-scheme: dark) {
      svg { --paper: #0d1117; --edge: #3d444d; --ink: #f0f6fc; --ours: #4493f8; --theirs: #656c76 }
    }
    text { font: 14px system-ui, sans-serif; fill: var(--ink); dominant-baseline: central }
    .paper { fill: var(--paper); stroke: var(--edge) }
    .title, .ours text { font-weight: 600 }
    .ours rect { fill: var(--ours) }
    .theirs rect { fill: var(--theirs) }`

function row({ label, value, isOurs }: Bar, index: number, largest: number): string {
  const length = Math.round((value / largest) * LONGEST_BAR)
  return `  <g class="${isOurs ? 'ours' : 'theirs'}" transform="translate(${BARS_LEFT} ${BARS_TOP + index * ROW_HEIGHT})">
    <text x="-12" y="11" text-anchor="end">${label}</text>
    <rect width="${length}" height="22" rx="3"/>
    <text x="${length + 8}" y="11">${quantity(value)}</text>
  </g>`
}

export function barChart(title: string, bars: readonly Bar[]): string {
  const height = BARS_TOP + bars.length * ROW_HEIGHT + MARGIN / 2
  const largest = Math.max(...bars.map(({ value }) => value))
  const rows = bars.toSorted((a, b) => b.value - a.value).map((bar, index) => row(bar, index, largest))
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">
  <title>${title}</title>
  <style>${STYLE}
  </style>
  <rect class="paper" x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="8"/>
  <text class="title" x="${MARGIN}" y="26">${title}</text>
${rows.join('\n')}
</svg>
`
}
