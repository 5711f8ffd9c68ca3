import { until } from '../fixtures/until.ts'

export const labels = ({ events }) => events.map(({ event, data }) => `${event} ${data.call?.key}`)
export const hasEvents = (stream, count) => until(`${count} events have come`, () => stream.events.length >= count)
