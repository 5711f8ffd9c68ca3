import type { Edit } from '../text-edits.ts'
import { edited } from '../text-edits.ts'

const ESCAPES = /(?:\\u[\da-fA-F]{4}|\\["\\/bfnrt]){1,1000}/g

/** Reads JSON's escapes in a text that need not be JSON. `respell` is given what each run of them stands for. */
export function unescaped(text: string, respell = (characters: string): string => characters): string {
  if (!text.includes('\\')) return text
  const editOf = ({ 0: run, index }: RegExpExecArray): Edit => ({
    span: [index, index + run.length],
    text: respell(JSON.parse(`"${run}"`)),
  })
  return edited(text, text.matchAll(ESCAPES).map(editOf))
}
