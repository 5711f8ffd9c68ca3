import type { ReplayReport } from '../../webhooks/quarantine/schemas.ts'
import type { Toast } from '../state/toast.ts'
import { count, plural } from './format.ts'

/** It is good news only if the replay changed something, and left nothing behind. */
export function describeReplay({ replayed, remaining, ignored, moved, corrected }: ReplayReport): Toast {
  const unread = remaining - ignored
  const changes = [
    replayed > 0 && `Replayed ${plural(replayed, 'event')}.`,
    moved > 0 && `Found the conversation of ${plural(moved, 'call')}.`,
    corrected > 0 && `Corrected ${plural(corrected, 'call')}.`,
  ].filter(Boolean)
  const sentences = [
    ...changes,
    changes.length === 0 && 'The replay changed nothing.',
    unread > 0 && `${count(unread)} still cannot be read.`,
    ignored > 0 && `${count(ignored)} would be ignored, and can be discarded.`,
    changes.length === 0 && 'A new setting takes effect only after a restart.',
  ]
  return { tone: changes.length > 0 && remaining === 0 ? 'good' : 'late', message: sentences.filter(Boolean).join(' ') }
}
