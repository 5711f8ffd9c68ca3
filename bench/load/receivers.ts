import type { CallPage, CallView } from '../../src/calls/schemas.ts'
import { until } from '../../test/fixtures/until.ts'
import type { Server } from '../lab/server.ts'
import type { Progress } from '../peers/common.ts'
import { equalTo, type Figure } from '../report/figures.ts'
import { sum } from '../report/statistics.ts'
import { type Signer, signStandard } from '../traffic/requests.ts'
import type { Workload } from '../traffic/workload.ts'
import { getJson } from './client.ts'
import { Lane } from './lane.ts'

/** toolhook answers an event only once it is stored, so there is nothing to drain. */
export class ToolhookLane extends Lane {
  readonly #workload: Workload

  constructor(server: Server, workload: Workload) {
    super(server, { post: (index) => signStandard(workload.delivery(index)) })
    this.#workload = workload
  }

  get distinctEvents(): number {
    return this.#workload.distinct(this.sent)
  }
}

/** A peer's clock runs until it has stored every event that it acknowledged. */
export function peerLane(peer: Server, workload: Workload, sign: Signer = signStandard): Lane {
  return new Lane(peer, {
    post: (index) => sign(workload.delivery(index)),
    drained: (count) => untilDone(peer, workload.distinct(count)),
  })
}

/** Waits until the peer has counted exactly that many, and tells when it did. */
export async function untilDone(peer: Server, count: number): Promise<number> {
  const probe = async (): Promise<number | false> => {
    const { done, lastDoneAt } = await getJson<Progress>(`${peer.url}/progress`)
    return done === count && lastDoneAt
  }
  return until(`${peer.name} has counted ${count}`, probe, { timeoutMs: 120_000, intervalMs: 100 })
}

function eventsIn({ phase, anomalies }: CallView): number {
  return phase === 'terminal' && !anomalies.includes('missing_pre_terminal') ? 2 : 1
}

/** Reads every call back through the API, and holds their events against those that the lanes had acknowledged. */
export async function storedEvents(server: Server, lanes: ToolhookLane[], name = server.name): Promise<Figure> {
  const query = new URLSearchParams({ limit: '500' })
  let stored = 0
  for (;;) {
    const { calls, nextCursor } = await getJson<CallPage>(`${server.url}/v1/calls?${query}`)
    stored += sum(calls.map(eventsIn))
    if (nextCursor === null) break
    query.set('cursor', nextCursor)
  }
  return equalTo(`${name}: events read back`, stored, sum(lanes.map((lane) => lane.distinctEvents)), '')
}
