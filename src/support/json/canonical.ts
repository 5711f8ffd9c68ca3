// One spelling for each JSON value, whatever its spacing, escapes and order of keys. It is written in one pass, and
// makes no string for a number or an element, as there may be millions.
import { ByteWriter } from './byte-writer.ts'
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  isDigit,
  isExponentMark,
  MINUS,
  OPEN_ARRAY,
  OPEN_OBJECT,
  POINT,
  QUOTE,
  SMALL_E,
  ZERO,
} from './characters.ts'
import { orderOf, type Rank } from './member-order.ts'
import { endOfValue, keyAt, skipSpace, startOfNextChild, startOfValueAfter } from './scan.ts'

export interface Style {
  readonly numbers: 'exact' | 'doubles'
  readonly rank: Rank
}

/** Within these limits, no two numbers are the same double. */
const DOUBLE_DIGITS = 15
const DOUBLE_SCALE = 290

export function canonical(text: string, style: Style): Buffer {
  const out = new ByteWriter(2 * text.length)
  writeValue(out, text, skipSpace(text, 0), style)
  return out.written
}

/** Like each function below, it returns where in `text` the value ends. */
function writeValue(out: ByteWriter, text: string, start: number, style: Style): number {
  const first = text.charCodeAt(start)
  if (first === MINUS || isDigit(first)) return writeNumber(out, text, start, style.numbers)
  if (first === OPEN_ARRAY) return writeArray(out, text, start, style)
  if (first === OPEN_OBJECT) return writeObject(out, text, start, style)
  const end = endOfValue(text, start)
  const scalar = text.slice(start, end)
  out.text(first === QUOTE && scalar.includes('\\') ? JSON.stringify(JSON.parse(scalar)) : scalar)
  return end
}

function writeArray(out: ByteWriter, text: string, start: number, style: Style): number {
  out.byte(OPEN_ARRAY)
  const first = skipSpace(text, start + 1)
  let at = first
  while (text.charCodeAt(at) !== CLOSE_ARRAY) {
    if (at > first) out.byte(COMMA)
    at = startOfNextChild(text, writeValue(out, text, at, style))
  }
  out.byte(CLOSE_ARRAY)
  return at + 1
}

function writeObject(out: ByteWriter, text: string, start: number, style: Style): number {
  out.byte(OPEN_OBJECT)
  const keys: string[] = []
  const bounds = [out.length]
  let at = skipSpace(text, start + 1)
  while (text.charCodeAt(at) !== CLOSE_OBJECT) {
    const keyEnd = writeValue(out, text, at, style)
    keys.push(keyAt(text, at, keyEnd))
    out.byte(COLON)
    at = startOfNextChild(text, writeValue(out, text, startOfValueAfter(text, keyEnd), style))
    out.byte(COMMA)
    bounds.push(out.length)
  }
  if (keys.length > 1) reorder(out, bounds, orderOf(keys, style.rank))
  if (keys.length > 0) out.length--
  out.byte(CLOSE_OBJECT)
  return at + 1
}

/** Member `n` is written from `bounds[n]` to `bounds[n + 1]`. */
function reorder(out: ByteWriter, bounds: readonly number[], order: readonly number[]): void {
  const end = out.length
  for (const n of order) out.repeat(bounds[n] as number, bounds[n + 1] as number)
  out.remove(bounds[0] as number, end)
}

/** Its digits, without zeros at either end, and a power of ten: 1.50 and 15e-1 both give 15e-1. */
function writeNumber(out: ByteWriter, text: string, start: number, numbers: Style['numbers']): number {
  const isNegative = text.charCodeAt(start) === MINUS
  let [first, last, point] = [-1, -1, -1]
  let end = isNegative ? start + 1 : start
  for (let code = text.charCodeAt(end); isDigit(code) || code === POINT; code = text.charCodeAt(++end)) {
    if (code === POINT) point = end
    else if (code !== ZERO) last = end
    if (first === -1) first = last
  }
  const digitsEnd = end
  if (isExponentMark(text.charCodeAt(end))) end = endOfValue(text, end)
  if (first === -1) {
    out.byte(ZERO)
    return end
  }

  const exponent = end === digitsEnd ? 0 : Number(text.slice(digitsEnd + 1, end))
  const fractionLength = point === -1 ? 0 : digitsEnd - point - 1
  const paddedLength = digitsEnd - first - (first < point ? 1 : 0)
  const length = last + 1 - first - (first < point && point < last ? 1 : 0)
  const scale = exponent - fractionLength + paddedLength - length
  if (numbers === 'doubles' && (length > DOUBLE_DIGITS || Math.abs(scale) > DOUBLE_SCALE)) {
    const double = Number(text.slice(start, end))
    if (Number.isFinite(double)) writeNumber(out, String(double), 0, 'exact')
    else out.text(String(double))
  } else if (Number.isSafeInteger(scale)) {
    if (isNegative) out.byte(MINUS)
    for (let at = first; at <= last; at++) if (at !== point) out.byte(text.charCodeAt(at))
    out.byte(SMALL_E)
    if (scale < 0) out.byte(MINUS)
    if (Math.abs(scale) < 10) out.byte(ZERO + Math.abs(scale))
    else out.text(String(Math.abs(scale)))
  } else out.text(text, start, end)
  return end
}
