const codeOf = (character: string): number => character.charCodeAt(0)

export const SPACE = codeOf(' ')
export const QUOTE = codeOf('"')
export const BACKSLASH = codeOf('\\')
export const COMMA = codeOf(',')
export const COLON = codeOf(':')
export const OPEN_ARRAY = codeOf('[')
export const CLOSE_ARRAY = codeOf(']')
export const OPEN_OBJECT = codeOf('{')
export const CLOSE_OBJECT = codeOf('}')
export const PLUS = codeOf('+')
export const MINUS = codeOf('-')
export const POINT = codeOf('.')
export const ZERO = codeOf('0')
export const SMALL_E = codeOf('e')
const CAPITAL_E = codeOf('E')

export const opens = (code: number): boolean => code === OPEN_OBJECT || code === OPEN_ARRAY
export const closes = (code: number): boolean => code === CLOSE_OBJECT || code === CLOSE_ARRAY
export const isDigit = (code: number): boolean => code >= ZERO && code <= ZERO + 9
export const isExponentMark = (code: number): boolean => code === SMALL_E || code === CAPITAL_E
