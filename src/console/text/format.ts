import { DAY, HOUR, MINUTE, SECOND } from '../../support/units.ts'

export function count(value: number): string {
  return value.toLocaleString('en-US')
}

export function plural(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`
}

/** The API's messages start in lower case, to fit into a sentence. */
export function capitalized(text: string): string {
  return text.replace(/^(?!toolhook)[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase())
}

export function percent(share: number): string {
  if (share === 0) return '0%'
  return share < 0.001 ? '<0.1%' : `${(share * 100).toFixed(1)}%`
}

/** For what has been measured: `240ms`, `1.5s`, `2m 05s`. */
export function duration(ms: number): string {
  if (Math.round(ms) < SECOND) return `${Math.round(ms)}ms`
  return ms < MINUTE ? `${Number((ms / SECOND).toFixed(ms < 10 * SECOND ? 2 : 1))}s` : span(ms)
}

/** For what is still running: `8s`, `2m 05s`, `3h 20m`, `2d 4h`. */
export function span(ms: number): string {
  const whole = (unit: number, within = Number.POSITIVE_INFINITY): number =>
    Math.floor((Math.max(ms, 0) % within) / unit)
  const padded = (unit: number, within: number): string => String(whole(unit, within)).padStart(2, '0')
  if (ms < MINUTE) return `${whole(SECOND)}s`
  if (ms < HOUR) return `${whole(MINUTE)}m ${padded(SECOND, MINUTE)}s`
  if (ms < DAY) return `${whole(HOUR)}h ${padded(MINUTE, HOUR)}m`
  return `${whole(DAY)}d ${whole(HOUR, DAY)}h`
}

export function ago(ms: number): string {
  return ms < SECOND ? 'just now' : `${span(ms).split(' ')[0]} ago`
}

function timeFormat(options: Intl.DateTimeFormatOptions): (time: string) => string {
  const format = new Intl.DateTimeFormat('en-US', { hour: '2-digit', minute: '2-digit', hourCycle: 'h23', ...options })
  return (time) => format.format(new Date(time))
}

export const hourAndMinute = timeFormat({})
export const preciseTime = timeFormat({ second: '2-digit', fractionalSecondDigits: 3 })
export const dateAndTime = timeFormat({ month: 'short', day: 'numeric', second: '2-digit' })
