import { deepStrictEqual } from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import * as fc from 'fast-check'
import t from 'tap'
import { firstIdFor } from '../../src/calls/call-ids.ts'
import { MOST_SUMMARISED } from '../../src/calls/shared-id-summary.ts'
import { SHARED_ID } from '../../src/calls/shared-ids.ts'
import { idBeside } from '../../src/store/ids.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { holds } from '../fixtures/property.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { deliveryOf, wildHistory } from '../lifecycle/histories.ts'

testOnBothStores(t, 'the summary and the index choose the same calls', async (t, store) => {
  for (const REDACT of ['', 'n']) {
    const { api, app } = await during(t, startInProcess({ ...store.fleeting(), REDACT }))

    /** As if so many calls had had the id, and all but one of another tool had gone. */
    async function useUp(conversationKey, total) {
      for (const n of [1, 2])
        await api.record(
          deliveryOf({ id: 'call_0', name: 'other', status: 'COMPLETED', argumentsJson: { n } }, conversationKey),
        )
      const id = idBeside(SHARED_ID, firstIdFor({ conversationKey, toolCallId: 'call_0' }))
      await app.database.transact(id, (transaction) =>
        transaction.put(SHARED_ID, id, { ...transaction.guess(SHARED_ID, id), total }),
      )
    }

    async function play(events, usedUp) {
      const conversationKey = randomUUID()
      await useUp(conversationKey, usedUp)
      const answers = []
      for (const event of events) answers.push((await api.deliver(deliveryOf(event, conversationKey))).body)
      const keys = [...new Set(answers.map(({ callKey }) => callKey))]
      return answers.map(({ outcome, callKey }) => [outcome, keys.indexOf(callKey)])
    }

    const agreement = fc.property(wildHistory, async (events) => {
      const [summarised, ...others] = await Promise.all(
        [2, MOST_SUMMARISED - 2, MOST_SUMMARISED].map((usedUp) => play(events, usedUp)),
      )
      for (const other of others) deepStrictEqual(other, summarised)
    })
    await holds(t, `with REDACT=${REDACT}`, agreement, 25)
  }
})
