// Each format's migration, for both stores. Replicas take events while it runs, so every step must be harmless to
// repeat, and the code must read a record of any format until the step has reached it.

import type { Calls } from '../calls/calls.ts'
import { CALL } from '../calls/kind.ts'
import { STATE_INDEXES } from '../calls/states.ts'
import type { Index } from '../store/contract.ts'
import type { Kind } from '../store/kind.ts'
import type { Transaction } from '../store/transaction.ts'

/** Passes over the records of some indexes. */
export interface Step<Value = unknown> {
  readonly kind: Kind<Value>
  readonly indexes: readonly Index[]
  upgrade(transaction: Transaction, id: string): void
}

export interface Migration {
  readonly toFormat: number
  readonly steps: readonly Step[]
}

export function migrations(calls: Calls): Migration[] {
  return [
    {
      toFormat: 2,
      steps: [
        {
          kind: CALL,
          indexes: STATE_INDEXES,
          upgrade(transaction, id) {
            const call = transaction.guess(CALL, id)
            if (call?.format === 1) calls.saveQuietly(transaction, { ...call })
          },
        },
      ],
    },
  ]
}
