export const SECOND = 1000
export const MINUTE = 60 * SECOND
export const HOUR = 60 * MINUTE
export const DAY = 24 * HOUR
export const MIB = 2 ** 20

const DURATION_UNITS = new Map(Object.entries({ ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY }))
const SIZE_UNITS = new Map(
  Object.entries({
    '': 1,
    b: 1,
    kb: 1e3,
    mb: 1e6,
    gb: 1e9,
    kib: 2 ** 10,
    mib: MIB,
    gib: 2 ** 30,
    ki: 2 ** 10,
    mi: MIB,
    gi: 2 ** 30,
  }),
)

function parseQuantity(text: string, units: ReadonlyMap<string, number>): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([a-z]*)$/.exec(text.trim().toLowerCase()) ?? []
  if (amount === '0' && unit === '') return 0
  const factor = units.get(unit)
  return amount === undefined || factor === undefined ? undefined : Math.round(Number(amount) * factor)
}

/** Reads `500ms`, `30s`, `10m`, `2h` or `7d` as milliseconds. */
export function parseDuration(text: string): number | undefined {
  return parseQuantity(text, DURATION_UNITS)
}

/** Reads `65536`, `512kB` or `10MiB`, which Kubernetes writes `10Mi`, as bytes. */
export function parseSize(text: string): number | undefined {
  return parseQuantity(text, SIZE_UNITS)
}
