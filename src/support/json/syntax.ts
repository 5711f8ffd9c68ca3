// Accepts the texts that JSON.parse does, and builds nothing. Each function returns where its part of the text ends.
import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  isDigit,
  isExponentMark,
  MINUS,
  OPEN_ARRAY,
  OPEN_OBJECT,
  PLUS,
  POINT,
  QUOTE,
  SPACE,
  ZERO,
} from './characters.ts'

const WORDS = ['true', 'false', 'null']
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y

/** Throws a SyntaxError unless `text` is JSON. It recurses, so check the nesting first. */
export function checkSyntax(text: string): void {
  const end = space(text, value(text, space(text, 0)))
  if (end < text.length) fail(text, end)
}

function fail(text: string, at: number): never {
  throw new SyntaxError(`Unexpected ${at < text.length ? JSON.stringify(text[at]) : 'end'} at position ${at}`)
}

function character(text: string, at: number, code: number): number {
  return text.charCodeAt(at) === code ? at + 1 : fail(text, at)
}

function space(text: string, start: number): number {
  let at = start
  while (text.charCodeAt(at) <= SPACE && ' \t\r\n'.includes(text.charAt(at))) at++
  return at
}

function value(text: string, start: number): number {
  const first = text.charCodeAt(start)
  if (first === MINUS || isDigit(first)) return number(text, start)
  if (first === QUOTE) return string(text, start)
  if (first === OPEN_ARRAY) return container(text, start, CLOSE_ARRAY)
  if (first === OPEN_OBJECT) return container(text, start, CLOSE_OBJECT)
  for (const word of WORDS) if (text.startsWith(word, start)) return start + word.length
  return fail(text, start)
}

function container(text: string, start: number, close: number): number {
  let at = space(text, start + 1)
  if (text.charCodeAt(at) === close) return at + 1
  for (;;) {
    if (close === CLOSE_OBJECT) at = space(text, character(text, space(text, string(text, at)), COLON))
    at = space(text, value(text, at))
    if (text.charCodeAt(at) !== COMMA) return character(text, at, close)
    at = space(text, at + 1)
  }
}

function string(text: string, start: number): number {
  let at = character(text, start, QUOTE)
  for (let code = text.charCodeAt(at); code >= SPACE && code !== QUOTE; code = text.charCodeAt(at))
    at = code === BACKSLASH ? escaped(text, at) : at + 1
  return character(text, at, QUOTE)
}

function escaped(text: string, start: number): number {
  ESCAPE.lastIndex = start
  return ESCAPE.test(text) ? ESCAPE.lastIndex : fail(text, start + 1)
}

function number(text: string, start: number): number {
  let at = text.charCodeAt(start) === MINUS ? start + 1 : start
  at = text.charCodeAt(at) === ZERO ? at + 1 : digits(text, at)
  if (text.charCodeAt(at) === POINT) at = digits(text, at + 1)
  if (!isExponentMark(text.charCodeAt(at))) return at
  const sign = text.charCodeAt(at + 1)
  return digits(text, sign === PLUS || sign === MINUS ? at + 2 : at + 1)
}

function digits(text: string, start: number): number {
  let at = start
  while (isDigit(text.charCodeAt(at))) at++
  return at > start ? at : fail(text, at)
}
