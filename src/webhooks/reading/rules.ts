import type { Settings } from '../../config/settings.ts'
import type { Envelope, EnvelopeSetting } from './envelope.ts'
import { envelopeFrom } from './envelope.ts'

export type ReadingSettings = Pick<Settings, EnvelopeSetting | 'ENVELOPE_BATCH' | 'IGNORE_EVENTS'>

/** The settings that say how a delivery is read. */
export interface Rules {
  readonly envelope: Envelope
  readonly batchPath: readonly string[]
  readonly ignoredNames: ReadonlySet<string>
}

export const plainName = (eventName: string): string => eventName.trim().toLowerCase()

export function rulesFrom(settings: ReadingSettings): Rules {
  return {
    envelope: envelopeFrom(settings),
    batchPath: settings.ENVELOPE_BATCH.path,
    ignoredNames: new Set(settings.IGNORE_EVENTS?.map(plainName)),
  }
}
