import type { Advice } from '../../webhooks/advice/schemas.ts'
import { clip, dim, print, printTable } from './terminal.ts'

const LONGEST_VALUE = 60

const FATES: Record<Advice['outcome'], string> = {
  recorded: 'recorded',
  no_conversation: 'recorded, but without a conversation',
  ignored: 'ignored, as another kind of event',
  quarantined: 'quarantined',
}

export function describeFate(outcome: Advice['outcome'], reason: string | null): string {
  return reason === null ? FATES[outcome] : `${FATES[outcome]}: ${reason}`
}

/** `printFindings` shows what the suggested settings find. */
export function printAdvice(advice: Advice, printFindings: () => void): void {
  const { suggestions, conversationChoices, ignore } = advice
  if (ignore) {
    print()
    print(`If ${ignore.eventName} is not about a call's start or end, ignore it:`)
    print('', { text: ignore.line, style: 'bold' })
  }
  if (suggestions.length > 0) {
    print()
    print(`${ignore ? 'Otherwise, some' : 'Some'} values seem to be elsewhere. With these settings:`)
    for (const { line } of suggestions) print('', { text: line, style: 'bold' })
    print()
    print(`it would be ${describeFate(advice.outcome, advice.reason)}`)
    printFindings()
  }
  if (conversationChoices.length > 0) {
    print()
    print('If one of these values is the conversation, add its setting:')
    printTable(conversationChoices.map(({ line, finds }) => ['', clip(finds, LONGEST_VALUE), dim(line)]))
  }
}
