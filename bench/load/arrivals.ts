import type { Responder } from '../../src/simulator/loopback-server.ts'

const PATIENCE_MS = 30_000

/** Tells when something about a call reaches a peer. */
export class Arrivals {
  readonly #awaited = new Map<string, () => void>()

  of(toolCallId: string): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#awaited.set(toolCallId, resolve)
      setTimeout(() => reject(new Error(`Nothing came for ${toolCallId}`)), PATIENCE_MS).unref()
    })
  }

  note(toolCallId: string): void {
    this.#awaited.get(toolCallId)?.()
  }

  /** An instant tool handler, which notes each call that it is asked to run. */
  readonly asHandler: Responder = ({ text }) => {
    this.note(JSON.parse(text).call.toolCallId)
    return { status: 200, body: { ok: true } }
  }
}
