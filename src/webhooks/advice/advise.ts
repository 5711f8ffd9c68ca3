// Looks through a delivery for the values that the settings miss. A name is only a clue, so each place is tried.

import { place, pointer } from '../../config/readers.ts'
import { APPROVAL_EVENT, COMPLETED_EVENT, STARTED_EVENT } from '../../platform/wire.ts'
import { attempt, Unreadable } from '../../support/json/parse.ts'
import type { Delivery } from '../delivery.ts'
import { isOfOneAttempt } from '../headers.ts'
import type { EnvelopeSetting } from '../reading/envelope.ts'
import { pointsInto } from '../reading/envelope.ts'
import { readUnpacked, unpack } from '../reading/read-delivery.ts'
import type { Unpacked } from '../reading/read-event.ts'
import type { ReadingSettings } from '../reading/rules.ts'
import { plainName, rulesFrom } from '../reading/rules.ts'
import { holdsToolCall } from '../reading/tool-calls.ts'
import { type Advice, FOUND_BY, type Suggestion } from './schemas.ts'
import type { Spot } from './spots.ts'
import { spotsIn } from './spots.ts'
import type { Trial } from './trial.ts'
import { eventToTry, outcomeOf, pointerTo, tryReading } from './trial.ts'

type Clue = (spot: Spot) => boolean

const TRIES_PER_SETTING = 8
const MAX_CHOICES = 12

const isEventName = (text: string | null | undefined): text is string => /^\s*llm\.\w+\s*$/i.test(text ?? '')
const isToolEventName = (text: string | null | undefined): boolean => isEventName(text) && /tool/i.test(text)

function named(...patterns: RegExp[]): Clue[] {
  return patterns.map((pattern) => (spot) => spot.text !== undefined && pattern.test(spot.name))
}

/** The surest first. The payload leads, because other values are looked for beside it. */
const CLUES: Record<EnvelopeSetting, Clue[]> = {
  ENVELOPE_PAYLOAD: [({ isPayload }) => isPayload === true],
  ENVELOPE_EVENT_NAME: [({ text }) => isToolEventName(text), ({ text }) => isEventName(text)],
  ENVELOPE_EVENT_ID: named(/event(id|uuid)$/, /(delivery|meta|metadata)(id|uuid)$/),
  ENVELOPE_TIME: named(
    /(timestamp|occurredat|eventtime)$/,
    /(time|(created|sent|emitted|published)at|(^|meta)(ts|at))$/,
  ),
  ENVELOPE_CONVERSATION: named(/conversation(key|id)?$/, /thread(key|id)?$/, /(session|chat)(key|id)?$/),
  ENVELOPE_RUN: named(/run(key|id)?$/),
  ENVELOPE_USER: named(/user(key|id)?$/, /onbehalfof$/),
}

/** Whether text can stand between single quotes, in a shell and in .env alike. */
function isWritable(text: string): boolean {
  return text !== '' && text === text.trim() && !/['\p{Other}\p{Line_Separator}\p{Paragraph_Separator}]/u.test(text)
}

function lineFor(setting: string, value: string): string {
  return `${setting}=${/^[\w/:.,@-]*$/.test(value) ? value : `'${value}'`}`
}

function suggestion(setting: Suggestion['setting'], place: string, finds: string): Suggestion {
  return { setting, place, finds, line: lineFor(setting, place) }
}

/** The time of one attempt is not the event's, however its header is named. */
function placesWhere(spots: readonly Spot[], clues: readonly Clue[]): string[] {
  const places = clues.flatMap((clue) => spots.filter(clue).map(({ place }) => place))
  return [...new Set(places)].filter(
    (text) => isWritable(text) && !(text.startsWith('header:') && isOfOneAttempt(text.slice('header:'.length))),
  )
}

/** Settings under which the tool calls in an array would each be an event of a batch. */
function asBatch(whole: Unpacked, current: ReadingSettings): [Suggestion[], ReadingSettings] {
  const rules = rulesFrom(current)
  const isRead = eventToTry(whole, current) !== whole || readUnpacked(rules, whole).kind !== 'unreadable'
  const array = isRead ? undefined : spotsIn(whole).find(({ isPayload }) => isPayload)?.array
  if (array === undefined || (array !== '' && !isWritable(array))) return [[], current]
  const ENVELOPE_BATCH = array === '' ? current.ENVELOPE_BATCH : pointer(array)
  const ENVELOPE_PAYLOAD = pointsInto(rules.envelope, array === '' ? [] : ENVELOPE_BATCH.path)
    ? undefined
    : current.ENVELOPE_PAYLOAD
  const settings = { ...current, ENVELOPE_BATCH, ENVELOPE_PAYLOAD }
  if (eventToTry(whole, settings) === whole) return [[], current]
  const isNew = pointerTo(ENVELOPE_BATCH.path) !== pointerTo(current.ENVELOPE_BATCH.path)
  return [isNew ? [suggestion('ENVELOPE_BATCH', array, 'an array of events')] : [], settings]
}

/** An event that is named for something else than a tool, or that has no tool call at all. */
function ignoring({ reading, values }: Trial, event: Unpacked, current: ReadingSettings): Advice['ignore'] {
  const name = values.ENVELOPE_EVENT_NAME
  if (reading.kind !== 'unreadable' || !isEventName(name)) return null
  const eventName = plainName(name)
  const isOurs = [STARTED_EVENT, APPROVAL_EVENT, COMPLETED_EVENT].includes(eventName)
  if (isOurs || (isToolEventName(name) && holdsToolCall(event.body.text))) return null
  return { eventName, line: lineFor('IGNORE_EVENTS', [...(current.IGNORE_EVENTS ?? []), eventName].join(',')) }
}

function conversationChoices(spots: readonly Spot[], { reading, values }: Trial): Suggestion[] {
  if (outcomeOf(reading) !== 'no_conversation') return []
  const taken = Object.values(values)
  const unused = spots.filter(({ text }) => text && !taken.includes(text))
  return placesWhere(unused, [() => true])
    .slice(0, MAX_CHOICES)
    .map((place) => suggestion('ENVELOPE_CONVERSATION', place, unused.find((spot) => spot.place === place)?.text ?? ''))
}

/** The advice, with how the delivery is read as things are, and how it would be if the advice were followed. */
export function advise(delivery: Delivery, current: ReadingSettings): { advice: Advice; before: Trial; after: Trial } {
  const whole = attempt(() => unpack(delivery))
  if (whole instanceof Unreadable) {
    const trial: Trial = { reading: { kind: 'unreadable', delivery, reason: whole.message }, values: {} }
    return {
      advice: { suggestions: [], ...fateIn(trial), conversationChoices: [], ignore: null },
      before: trial,
      after: trial,
    }
  }
  let [suggestions, settings] = asBatch(whole, current)
  const event = eventToTry(whole, settings)
  const spots = spotsIn(event)
  const wantsToolEvent = spots.some(({ text }) => isToolEventName(text))
  const isFound = (setting: EnvelopeSetting, { values }: Trial): boolean =>
    setting === 'ENVELOPE_EVENT_NAME'
      ? (wantsToolEvent ? isToolEventName : isEventName)(values[setting])
      : Boolean(values[setting])

  const untouched = tryReading(event, settings)
  let trial = untouched
  for (const setting of FOUND_BY) {
    const likely = placesWhere(spots, CLUES[setting]).slice(0, TRIES_PER_SETTING)
    let chosen = settings[setting] === current[setting] ? undefined : ''
    for (const text of isFound(setting, trial) ? [] : [...(settings[setting] ? [''] : []), ...likely]) {
      const changed = { ...settings, [setting]: text ? place(text) : undefined }
      const next = tryReading(event, changed)
      if (!isFound(setting, next)) continue
      ;[chosen, settings, trial] = [text, changed, next]
      break
    }
    if (chosen !== undefined) suggestions.push(suggestion(setting, chosen, trial.values[setting] ?? ''))
  }
  const isNamedRight = untouched.values.ENVELOPE_EVENT_NAME === trial.values.ENVELOPE_EVENT_NAME
  const ignore = ignoring(isNamedRight ? untouched : trial, event, current)
  return {
    advice: { suggestions, ...fateIn(trial), conversationChoices: conversationChoices(spots, trial), ignore },
    before: tryReading(eventToTry(whole, current), current),
    after: trial,
  }
}

function fateIn({ reading }: Trial): Pick<Advice, 'outcome' | 'reason'> {
  return { outcome: outcomeOf(reading), reason: reading.kind === 'unreadable' ? reading.reason : null }
}
