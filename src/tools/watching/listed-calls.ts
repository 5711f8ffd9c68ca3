import { firstIdFor } from '../../calls/call-ids.ts'
import type { Calls } from '../../calls/calls.ts'
import { askedApprovalIndex } from '../../calls/indexes.ts'
import { beginCall, latestNamed } from '../../calls/shared-ids.ts'
import type { Tools } from '../../config/tools.ts'
import type { Job } from '../../jobs/job.ts'
import { holds } from '../../jobs/job.ts'
import { placeListed, plannedAsListed } from '../../lifecycle/place-listed.ts'
import { givenUpIfTooOld } from '../../lifecycle/run.ts'
import type { Sighting } from '../../lifecycle/sightings.ts'
import type { PendingTool } from '../../platform/listing.ts'
import type { Database } from '../../store/database.ts'
import { timeOf } from '../../store/ids.ts'
import { scanMembers } from '../../store/paging.ts'
import { wasToolShown } from '../shown.ts'

export interface ListedCallsParts {
  readonly database: Database
  readonly calls: Calls
  readonly tools: Tools
  readonly maxAgeMs: number
}

/** One call in a listing, with what the watch knows of it. */
export interface Listed {
  readonly tool: PendingTool
  readonly sighting: Sighting
  readonly conversationKey: string
  readonly runId: string | null
  readonly userId: string | null
}

/** Starts the calls that a listing shows, as their events would have. */
export class ListedCalls {
  readonly #parts: ListedCallsParts

  constructor(parts: ListedCallsParts) {
    this.#parts = parts
  }

  /** It does nothing once the watch's `job` has been lost, as to an erasure. */
  async take(job: Job, { tool, sighting, ...context }: Listed): Promise<void> {
    const { database, calls, tools, maxAgeMs } = this.#parts
    const policy = tools.find(tool.name)
    if (!policy) return
    const subject = { ...context, toolCallId: tool.id, toolName: tool.name }
    const firstId = firstIdFor(subject)
    const toolAsksApproval = tool.status === undefined && (await this.#hasAskedApproval(tool.name))
    await database.transact(firstId, async (transaction) => {
      const { now } = transaction
      if (!holds(transaction, job) || wasToolShown(transaction, firstId, sighting)) return
      const namesakes = await latestNamed(transaction, subject)
      const placement = placeListed(tool, {
        namesakes,
        createdAt: ({ key }) => timeOf(key),
        sighting,
        toolAsksApproval,
      })
      if (placement.verdict === 'nothing to do') return
      const call =
        placement.verdict === 'runs'
          ? placement.call
          : { ...beginCall(transaction, firstId, subject), wasListed: true, isRunGuessed: subject.runId !== null }
      calls.save(transaction, givenUpIfTooOld(plannedAsListed(call, tool, policy, now), maxAgeMs, now))
    })
  }

  async #hasAskedApproval(toolName: string): Promise<boolean> {
    const keys = await scanMembers(this.#parts.database, { indexes: [askedApprovalIndex(toolName)], limit: 1 })
    return keys.length > 0
  }
}
