import { ToolError } from './reply.ts'

export interface Issue {
  readonly path: readonly PropertyKey[]
  readonly message: string
}

/** The model reads them all, and a long list can have an issue in every item. */
const MOST_ISSUES_TOLD = 8

/** Such as `lines[0].quantity`. */
export function fieldAt(path: Issue['path']): string {
  const steps = path.map(String).map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`))
  return steps.join('').replace(/^\./, '')
}

export function invalidArguments(issues: readonly Issue[]): ToolError {
  const told = issues
    .slice(0, MOST_ISSUES_TOLD)
    .map(({ path, message }) => `${fieldAt(path) || 'arguments'}: ${message}`)
  return new ToolError(`The tool did not run, as its arguments are not valid. ${told.join('; ')}`)
}
