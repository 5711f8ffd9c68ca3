import { endOfValue, skipSpace, visitChildren } from '../../support/json/scan.ts'
import type { Unpacked } from '../reading/read-event.ts'
import { isToolCallKey } from '../reading/tool-calls.ts'
import { pointerTo } from './trial.ts'

/** A place in a delivery, at which a setting could point. */
export interface Spot {
  readonly place: string
  readonly depth: number
  /** Its name and its parent's, in lower-case letters alone, so that `run_id` and `run.id` are alike. */
  readonly name: string
  /** Its value, if that is a string or a number. */
  readonly text?: string
  readonly isPayload?: true
  /** The outermost array that it is in. */
  readonly array?: string
}

const MAX_SPOTS = 2000
const ELEMENTS_SEARCHED = 20
const LONGEST_TEXT = 300

const lettersOf = (name: string): string => name.toLowerCase().replaceAll(/[^a-z]/g, '')

function textIn(json: string): string | undefined {
  if (json.length > LONGEST_TEXT) return undefined
  if (json.startsWith('"')) return JSON.parse(json)
  return /^-?\d/.test(json) ? json : undefined
}

/** It stays out of toolCall, where `conversation_id` is only an argument of the tool. */
function spotsInJson(json: string): Spot[] {
  const spots: Spot[] = []
  const explore = (parent: Spot, parentKey: string, start: number): number => {
    const isArray = json[start] === '['
    return visitChildren(json, start, (key, at) => {
      if (isToolCallKey(key) && json[at] === '{') spots.push({ ...parent, isPayload: true })
      const isSkipped = isToolCallKey(key) || spots.length >= MAX_SPOTS || (isArray && Number(key) >= ELEMENTS_SEARCHED)
      if (isSkipped) return endOfValue(json, at)
      const place = parent.place + pointerTo([key])
      const array = parent.array ?? (isArray ? parent.place : undefined)
      const spot = { place, depth: parent.depth + 1, name: lettersOf(parentKey + key), array }
      if (json[at] === '{' || json[at] === '[') return explore(spot, key, at)
      const end = endOfValue(json, at)
      spots.push({ ...spot, text: textIn(json.slice(at, end)) })
      return end
    })
  }
  const start = skipSpace(json, 0)
  if (json[start] === '{' || json[start] === '[') explore({ place: '', depth: 0, name: '' }, '', start)
  return spots.sort((a, b) => a.depth - b.depth)
}

/** The shallowest of the body first, then those around it in its batch, and then its headers. */
export function spotsIn({ delivery, body, wrapper }: Unpacked): Spot[] {
  const inHeaders = Object.entries(delivery.headers).map(([name, value]) => ({
    place: `header:${name}`,
    depth: 0,
    name: lettersOf(name),
    text: String(value),
  }))
  return [...spotsInJson(body.text), ...(wrapper ? spotsInJson(wrapper.text) : []), ...inHeaders]
}
