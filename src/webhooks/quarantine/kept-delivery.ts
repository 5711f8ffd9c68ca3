import type { Headers } from '../../lifecycle/event.ts'
import type { Index } from '../../store/contract.ts'
import { entry } from '../../store/contract.ts'
import type { Kind } from '../../store/kind.ts'
import { digest } from '../../support/json/equality.ts'
import type { Delivery } from '../delivery.ts'
import { distinctionOf } from '../headers.ts'

/** A delivery that is stored by itself, so that a replay can read it again. */
export interface KeptDelivery extends Delivery {
  readonly id: string
  readonly headers: Headers
  /** The call that it repeats, or conflicts with. */
  readonly callKey: string | null
}

/** The same for a sender's retry. */
export function nameOf(delivery: Pick<KeptDelivery, 'bytes' | 'headers' | 'batch'>): string {
  const [ofBody, distinction] = [digest(delivery.bytes), distinctionOf(delivery)]
  return distinction ? digest(ofBody + distinction) : ofBody
}

/** The body is stored in base64, since it need not be text. */
export function keptDeliveryKind<Kept extends KeptDelivery>(
  letter: string,
  name: string,
  index: Index,
  positionOf: (delivery: Kept) => string,
): Kind<Kept> {
  return {
    letter,
    name,
    indexUses: { [index.name]: 'counted' },
    encode: ({ id: _, bytes, ...head }) => ({ head: JSON.stringify(head), parts: [bytes.toString('base64')] }),
    decode: (id, { head, parts }) => ({
      id,
      bytes: Buffer.from(parts[0] ?? '', 'base64'),
      // Format 1 has neither.
      batch: null,
      callKey: null,
      ...JSON.parse(head),
    }),
    indexRows: (delivery) => ({ entries: [entry(index, positionOf(delivery) + delivery.id)], tallies: [] }),
  }
}
