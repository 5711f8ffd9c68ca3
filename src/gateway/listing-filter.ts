import { firstIdFor } from '../calls/call-ids.ts'
import { latestNamed } from '../calls/shared-ids.ts'
import type { Tools } from '../config/tools.ts'
import { digestsOfListed, isListedAs } from '../lifecycle/listed.ts'
import type { PendingTool } from '../platform/listing.ts'
import { readPendingTools, TOOL_CALLS } from '../platform/listing.ts'
import type { Database } from '../store/database.ts'
import type { Parsed } from '../support/json/parse.ts'
import { locate, textOf } from '../support/json/scan.ts'
import type { JsonRecord } from '../support/json/values.ts'
import { rememberShown, wasToolShown } from '../tools/shown.ts'

export interface ListingBody extends Parsed {
  readonly tools: readonly PendingTool[]
}

export function readListingBody(parsed: Parsed): ListingBody {
  return { ...parsed, tools: readPendingTools(parsed) }
}

/** Every other character stays as the platform wrote it. */
function keeping({ text, value }: ListingBody, isKept: readonly boolean[]): string {
  const { span, children } = locate(text, [TOOL_CALLS.keyIn(value as JsonRecord) as string])
  const kept = children.filter((_, n) => isKept[n]).map((child) => textOf(text, child.span))
  return `${text.slice(0, span[0])}[${kept.join(',')}]${text.slice(span[1])}`
}

/** Decides which of a listing's calls are the client's, so that no call is run both there and here. */
export class ListingFilter {
  readonly #database: Database
  readonly #tools: Tools

  constructor(database: Database, tools: Tools) {
    this.#database = database
    this.#tools = tools
  }

  /** The listing with only the client's calls, unless all of them are. */
  async filtered(conversationKey: string, listing: ListingBody): Promise<string | undefined> {
    const isKept = await Promise.all(listing.tools.map((tool) => this.#giveToClient(conversationKey, tool)))
    return isKept.includes(false) ? keeping(listing, isKept) : undefined
  }

  /** Says whether the call is the client's. If so, that is durable before the client hears of it. */
  #giveToClient(conversationKey: string, tool: PendingTool): Promise<boolean> {
    const subject = { conversationKey, toolCallId: tool.id, toolName: tool.name, runId: null, userId: null }
    const firstId = firstIdFor(subject)
    const digests = digestsOfListed(tool)
    return this.#database.transact(firstId, async (transaction) => {
      const wasShown = wasToolShown(transaction, firstId, digests)
      if (!wasShown && this.#tools.find(tool.name)) return false
      const known = (await latestNamed(transaction, subject)).findLast((call) => isListedAs(call, tool))
      // An erased call no longer shows whether it had an execution.
      if (known?.execution || (known?.erased && !wasShown)) return false
      rememberShown(transaction, firstId, digests)
      return true
    })
  }
}
