// Looks through a delivery for the values that the settings miss. A name is only a clue, so each place is tried.
import { place } from '../../config/readers.ts'
import type { Settings } from '../../config/settings.ts'
import { attempt, decodeBody, parseJson, Unreadable } from '../../support/json/parse.ts'
import type { EnvelopeSetting } from '../../webhooks/envelope.ts'
import { printable } from './terminal.ts'
import { type Capture, holdsToolCall, pointerTo, type Trial, tryReading } from './trial.ts'

export interface Suggestion {
  readonly setting: EnvelopeSetting
  /** Empty where the setting should be unset. */
  readonly place: string
  readonly finds: string
}

export interface Advice {
  readonly suggestions: readonly Suggestion[]
  /** The delivery, with all of them followed. */
  readonly trial: Trial
  readonly toolCallCount: number
}

interface Spot {
  readonly place: string
  /** Its name and its parent's, in lower-case letters alone, so that `run_id` and `run.id` are alike. */
  readonly name: string
  readonly value: unknown
}

type Clue = (spot: Spot) => boolean

const TRIES_PER_SETTING = 8
const MAX_SPOTS = 100_000

const isText = (value: unknown): boolean => typeof value === 'string' || typeof value === 'number'
const isEventName = (value: unknown): boolean => typeof value === 'string' && /^\s*llm\.\w+\s*$/i.test(value)

function named(...patterns: RegExp[]): Clue[] {
  return patterns.map((pattern) => (spot) => isText(spot.value) && pattern.test(spot.name))
}

/** The surest first. The payload leads, because other values are looked for beside it. */
const CLUES: Record<EnvelopeSetting, Clue[]> = {
  ENVELOPE_PAYLOAD: [({ value }) => holdsToolCall(value)],
  ENVELOPE_EVENT_NAME: [({ value }) => isEventName(value)],
  ENVELOPE_EVENT_ID: named(/event(id|uuid)$/, /(delivery|meta|metadata)(id|uuid)$/),
  ENVELOPE_TIME: named(/(timestamp|occurredat|eventtime)$/, /(time|(created|sent|emitted|published)at|(^|meta)ts)$/),
  ENVELOPE_CONVERSATION: named(/conversation(key|id)?$/, /thread(key|id)?$/, /(session|chat)(key|id)?$/),
  ENVELOPE_RUN: named(/run(key|id)?$/),
  ENVELOPE_USER: named(/user(key|id)?$/, /onbehalfof$/),
}

const lettersOf = (name: string): string => name.toLowerCase().replaceAll(/[^a-z]/g, '')

/** Shallowest first. It stays out of toolCall, where `conversation_id` is only an argument of the tool. */
function spotsInBody(body: unknown): Spot[] {
  const spots = [{ place: '', key: '', name: '', value: body }]
  for (const parent of spots) {
    if (typeof parent.value !== 'object' || parent.value === null) continue
    for (const [key, value] of Object.entries(parent.value).slice(0, MAX_SPOTS - spots.length))
      if (lettersOf(key) !== 'toolcall')
        spots.push({ place: parent.place + pointerTo([key]), key, name: lettersOf(parent.key + key), value })
  }
  return spots
}

function spotsIn({ bytes, headers }: Capture): Spot[] {
  const body = attempt(() => parseJson(decodeBody(bytes)))
  if (body instanceof Unreadable) return []
  const inHeaders = Object.entries(headers).map(([name, value]) => ({
    place: `header:${name}`,
    name: lettersOf(name),
    value,
  }))
  return [...spotsInBody(JSON.parse(body.text)), ...inHeaders]
}

/** Whether a place can stand between single quotes, in a shell and in .env alike. */
function isWritable(text: string): boolean {
  return text !== '' && text === printable(text).trim() && !text.includes("'")
}

function isFound(setting: EnvelopeSetting, { values }: Trial): boolean {
  return setting === 'ENVELOPE_EVENT_NAME' ? isEventName(values[setting]) : Boolean(values[setting])
}

export function advise(capture: Capture, current: Settings): Advice {
  const spots = spotsIn(capture)
  const suggestions: Suggestion[] = []
  let settings = current
  let trial = tryReading(capture, settings)
  for (const [setting, clues] of Object.entries(CLUES) as [EnvelopeSetting, Clue[]][]) {
    if (isFound(setting, trial)) continue
    const likely = clues.flatMap((clue) => spots.filter(clue).map((spot) => spot.place)).filter(isWritable)
    for (const text of [...(settings[setting] ? [''] : []), ...likely.slice(0, TRIES_PER_SETTING)]) {
      const changed = { ...settings, [setting]: text ? place(text) : undefined }
      const next = tryReading(capture, changed)
      if (!isFound(setting, next)) continue
      suggestions.push({ setting, place: text, finds: next.values[setting] as string })
      settings = changed
      trial = next
      break
    }
  }
  return { suggestions, trial, toolCallCount: spots.filter(({ value }) => holdsToolCall(value)).length }
}
