import { opens } from '../support/json/characters.ts'
import { endOfValue, visitChildren } from '../support/json/scan.ts'
import type { Issue } from './issues.ts'

function significantDigits(number: string): string | undefined {
  return /[1-9](\d*[1-9])?/.exec(number.replace('.', '').replace(/e.*/i, ''))?.[0]
}

/** Past 2^53, a number must both print as it was written and, if it was written in full, have that value. */
function wouldBeRounded(written: string): boolean {
  const value = Number(written)
  if (!(Math.abs(value) > Number.MAX_SAFE_INTEGER)) return false
  if (significantDigits(String(value)) !== significantDigits(written)) return true
  return /^-?\d+$/.test(written) && BigInt(written) !== BigInt(value)
}

/** Looks through the JSON value at `start`. A rounded id would name another order, or another account. */
export function roundedIntegersIn(json: string, start: number): Issue[] {
  const issues: Issue[] = []
  const path: string[] = []
  const visit = (at: number): number => {
    if (opens(json.charCodeAt(at))) return visitChildren(json, at, visitChild)
    const end = endOfValue(json, at)
    if (wouldBeRounded(json.slice(at, end)))
      issues.push({ path: [...path], message: 'is too large to be read exactly as a number' })
    return end
  }
  const visitChild = (key: string, at: number): number => {
    path.push(key)
    const end = visit(at)
    path.pop()
    return end
  }
  visit(start)
  return issues
}
