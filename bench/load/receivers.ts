import { until } from '../../test/fixtures/until.ts'
import { type CallFacts, callsOfPeer, callsOfToolhook, sentCalls } from '../checks/calls.ts'
import { sameItems } from '../checks/same.ts'
import type { Server } from '../lab/server.ts'
import { PROGRESS_PATH, type Progress } from '../peers/common.ts'
import type { Figure } from '../report/figures.ts'
import { type Signer, signStandard } from '../traffic/requests.ts'
import { batchAt, deliveryAt, type Workload } from '../traffic/workload.ts'
import { getJson } from './client.ts'
import { Lane } from './lane.ts'

/** toolhook answers an event only once it is stored, so there is nothing to drain. */
export class ToolhookLane extends Lane {
  readonly #workload: Workload
  readonly #eventsEach: number

  constructor(server: Server, workload: Workload, batchSize?: number) {
    super(server, {
      post: (index) => signStandard(batchSize ? batchAt(workload, index, batchSize) : deliveryAt(workload, index)),
      eventsEach: batchSize,
    })
    this.#workload = workload
    this.#eventsEach = batchSize ?? 1
  }

  sentCalls(): Iterable<CallFacts> {
    return sentCalls(this.#workload, this.sent * this.#eventsEach)
  }
}

/** A peer's clock runs until it has stored every event that it acknowledged. */
export class PeerLane extends Lane {
  readonly #workload: Workload

  constructor(peer: Server, workload: Workload, sign: Signer = signStandard) {
    super(peer, { post: (index) => sign(deliveryAt(workload, index)), drained: (count) => untilDone(peer, count) })
    this.#workload = workload
  }

  storedCalls(name = this.server.name): Promise<Figure> {
    return sameItems(`${name}: calls read back`, sentCalls(this.#workload, this.sent), callsOfPeer(this.server))
  }
}

/** Waits until the peer has counted that many, and tells when it did. */
export async function untilDone(peer: Server, count: number): Promise<number> {
  const probe = async (): Promise<number | false> => {
    const { done, lastDoneAt } = await getJson<Progress>(peer.url + PROGRESS_PATH)
    return done >= count && lastDoneAt
  }
  return until(`${peer.name} has counted ${count}`, probe, { timeoutMs: 120_000, intervalMs: 100 })
}

/** Reads every call back through the API, and holds each against what the lanes had acknowledged. */
export function storedCalls(server: Server, lanes: ToolhookLane[], name = server.name): Promise<Figure> {
  const sent = lanes.values().flatMap((lane) => lane.sentCalls())
  return sameItems(`${name}: calls read back`, sent, callsOfToolhook(server))
}
