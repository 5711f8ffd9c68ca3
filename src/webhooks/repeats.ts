import { onBehalfOf } from '../calls/conversations.ts'
import { newCall } from '../lifecycle/call.ts'
import { isListed } from '../lifecycle/listed.ts'
import type { PlatformClient } from '../platform/client.ts'
import type { Database } from '../store/database.ts'
import { ApiError } from '../support/errors.ts'
import type { EventReading } from './delivery.ts'

/** The sender is waiting, and may give up after five seconds. */
const LISTING_TIMEOUT_MS = 2000

/** Asks the platform whether a start that is just like a finished call's is that of the same call again. */
export class Repeats {
  readonly #database: Database
  readonly #platform: PlatformClient

  constructor(database: Database, platform: PlatformClient) {
    this.#database = database
    this.#platform = platform
  }

  async isListed({ subject, event }: EventReading): Promise<boolean> {
    const user = await onBehalfOf(this.#database, [subject])
    const listing = await this.#platform.listPending(subject.conversationKey, user, LISTING_TIMEOUT_MS)
    if (listing.kind === 'failed')
      throw new ApiError(
        'upstream_unavailable',
        `this may be a new call or a duplicate, and the platform did not say: ${listing.reason}`,
      )
    return listing.kind === 'listed' && isListed({ ...newCall('', subject, false, 0), events: [event] }, listing.tools)
  }
}
