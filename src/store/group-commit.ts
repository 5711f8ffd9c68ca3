import { ApiError } from '../support/errors.ts'
import { MIB } from '../support/units.ts'
import type { Commit, Records, StoreContext } from './contract.ts'
import { COMMIT_DEADLINE_MS, lengthOf, tooSlow } from './contract.ts'

const MAX_GROUP_BYTES = 4 * MIB
const MAX_GROUP_COMMITS = 512

/** What `Partition.commit` resolves to, or why that one commit was not taken. */
export type Outcome = Records | undefined | ApiError

export interface GroupOptions {
  /** A group this large starts at once, so that it is written while the next one is still being gathered. */
  readonly eagerCommits: number
  readonly groupsInFlight: number
  /** Applies the commits in one go. */
  readonly write: (commits: Commit[]) => Promise<Outcome[]>
  readonly timeGroup: StoreContext['timeGroup']
}

class Group {
  readonly beganAt = performance.now()
  readonly commits: Commit[] = []
  readonly written = Promise.withResolvers<Outcome[]>()
  bytes = 0
  isLate = false
  readonly deadline = setTimeout(() => {
    this.isLate = true
    this.written.reject(tooSlow())
  }, COMMIT_DEADLINE_MS)
}

/** Writes commits in groups, which start in order. What arrives while no more may start goes into the next. */
export class GroupCommit {
  readonly #options: GroupOptions
  readonly #waiting: Group[] = []
  readonly #writing = new Map<Group, Promise<void>>()

  constructor(options: GroupOptions) {
    this.#options = options
  }

  /** Whether a write in flight has passed its deadline. */
  get isStalled(): boolean {
    for (const { isLate } of this.#writing.keys()) if (isLate) return true
    return false
  }

  add(commit: Commit): Promise<Records | undefined> {
    let group = this.#waiting.at(-1)
    if (!group || group.bytes >= MAX_GROUP_BYTES || group.commits.length >= MAX_GROUP_COMMITS) {
      group = new Group()
      this.#waiting.push(group)
      setImmediate(() => this.#start())
    }
    for (const { content } of commit.writes) if (content) group.bytes += lengthOf(content)
    const count = group.commits.push(commit)
    if (count >= this.#options.eagerCommits) this.#start()
    return group.written.promise.then((outcomes) => {
      const outcome = outcomes[count - 1]
      if (outcome instanceof ApiError) throw outcome
      return outcome
    })
  }

  /** Resolves when nothing is left to write. */
  async idle(): Promise<void> {
    this.#start()
    while (this.#writing.size > 0) await Promise.all(this.#writing.values())
  }

  #start(): void {
    while (this.#writing.size < this.#options.groupsInFlight) {
      const group = this.#waiting.shift()
      if (!group) return
      if (!group.isLate) this.#writing.set(group, this.#write(group))
    }
  }

  async #write(group: Group): Promise<void> {
    // A finished group can stay reachable until a full collection, so it gives up its commits.
    await this.#options.write(group.commits.splice(0)).then((outcomes) => {
      this.#options.timeGroup(performance.now() - group.beganAt)
      group.written.resolve(outcomes)
    }, group.written.reject)
    clearTimeout(group.deadline)
    this.#writing.delete(group)
    this.#start()
  }
}
