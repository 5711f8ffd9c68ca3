// The shape of an error is up to its sender, so take the words where they usually are, or else show it as it is.
import { childrenOf } from '../../support/json/scan.ts'
import { isJson } from '../../support/json/values.ts'
import { preview } from '../json/layout.ts'
import { readable } from '../json/readable.ts'
import type { JsonText } from '../json/tokens.ts'

const LONGEST_GIST = 500
const DEEPEST = 5
const MOST_ITEMS = 3

const ERROR_NAME = /^(err(ors?)?|exception|failure)[_-]?(messages?|msg|description|reason|text)?$/i
/** The most telling first. Many answers have a `message` that says only that the request arrived. */
const WORDS_NAMES = ['detail', 'reason', 'message', 'msg', 'description', 'title', 'text', 'content', 'result']
/** Such as `card_declined`, or a status's phrase, which needs the words beside it. */
const LABEL = /^\S+$|^([A-Z][a-z]+ ){1,3}[A-Z][a-z]+$/

const isObject = (json: JsonText): boolean => json.startsWith('{')
const isList = (json: JsonText): boolean => json.startsWith('[')

/** Many senders put JSON inside a string. */
function wordsOfText(text: string, depth: number): string {
  const trimmed = text.trim()
  return (isObject(trimmed) || isList(trimmed)) && isJson(trimmed) ? wordsOrPreview(trimmed, depth + 1) : trimmed
}

function wordsOrPreview(json: JsonText, depth: number): string {
  return wordsIn(json, depth) || (isObject(json) || isList(json) ? preview(json) : '')
}

/** The members that name an error, here or else in the objects inside. */
function errorsIn(members: [string, JsonText][], depth: number): string[] {
  const own = members.flatMap(([name, json]) => (ERROR_NAME.test(name) && wordsOrPreview(json, depth + 1)) || [])
  if (own.length > 0 || depth >= DEEPEST) return own
  return members.flatMap(([, json]) => (isObject(json) ? errorsIn(childrenOf(json), depth + 1) : []))
}

function wordsIn(json: JsonText, depth: number): string {
  if (json.startsWith('"')) return wordsOfText(JSON.parse(json), depth)
  if (depth > DEEPEST || !(isObject(json) || isList(json))) return ''
  const members = childrenOf(json)
  if (isList(json))
    return members
      .slice(0, MOST_ITEMS)
      .flatMap(([, item]) => wordsIn(item, depth + 1) || [])
      .join('; ')

  const [words = ''] = WORDS_NAMES.flatMap((wanted) =>
    members.flatMap(([name, value]) => (name.toLowerCase() === wanted && wordsIn(value, depth + 1)) || []),
  )
  const error = errorsIn(members, depth).slice(0, MOST_ITEMS).join(': ')
  return error && words && words !== error && LABEL.test(error) ? `${error}: ${words}` : error || words
}

function shortened(words: string): string {
  return words.length > LONGEST_GIST ? `${words.slice(0, LONGEST_GIST)}…` : words
}

export function gistOf(json: JsonText | null | undefined): string {
  if (!json) return ''
  return shortened(json.startsWith('"') ? wordsIn(json, 0) : wordsIn(json, 0) || preview(json))
}

/** Of what a peer said, which may be JSON, the start of some, or plain text. */
export function gistOfText(text: string | null | undefined): string {
  if (!text) return ''
  return isJson(text) ? gistOf(text.trim()) : shortened(readable(text))
}
