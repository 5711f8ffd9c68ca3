export type JsonRecord = Record<string, unknown>

export const EMPTY_OBJECT = '{}'

export function isRecord(value: unknown): value is JsonRecord {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function isEmptyObject(text: string): boolean {
  return /^\{\s*\}$/.test(text)
}

/** Writes an object whose members are JSON text already. */
export function objectText(members: Iterable<readonly [key: string, text: string]>): string {
  return `{${Array.from(members, ([key, text]) => `${JSON.stringify(key)}:${text}`).join(',')}}`
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}
