import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { between, oneOf } from './chance.ts'
import { Conversation, type Stage } from './conversation.ts'
import * as scenes from './scenes.ts'

const { answerQuestion, findOrder, refundOrder } = scenes
const EVERYDAY = [findOrder, findOrder, findOrder, answerQuestion, answerQuestion, answerQuestion, refundOrder] as const
const RARER = [
  scenes.askForRefund,
  scenes.exportInvoices,
  scenes.failToAddPoints,
  scenes.loseStart,
  scenes.denyRefund,
  scenes.missApproval,
  scenes.timeOut,
  scenes.stall,
  scenes.announceLate,
  scenes.endTwice,
  scenes.rejectResult,
  scenes.sendUnreadable,
  scenes.sufferOutage,
]
/** About three minutes, so that the next refund comes before the last has expired. */
const CONVERSATIONS_BETWEEN_RARER = 100

/** Plays conversations until the stage's signal aborts. It opens with a rush, so that no page starts empty. */
export async function playTraffic(stage: Stage): Promise<void> {
  const { signal } = stage
  setMaxListeners(0, signal)
  const unlessStopped = (error: unknown): void => {
    if (!signal.aborted) throw error
  }
  const play = (scene: scenes.Scene): void => void scene(new Conversation(stage)).catch(unlessStopped)

  for (const scene of [...EVERYDAY, ...EVERYDAY, ...EVERYDAY]) play(scene)
  for (let count = 0; !signal.aborted; count++) {
    if (count % CONVERSATIONS_BETWEEN_RARER === 0) for (const scene of RARER) play(scene)
    play(oneOf(EVERYDAY))
    stage.platform.forgetRecords()
    await sleep(between(500, 3_000), undefined, { signal }).catch(unlessStopped)
  }
}
