import type { Settings } from './settings.ts'

/** A client tool that toolhook runs. */
export interface Tool {
  readonly url: URL
  readonly idempotent: boolean
  readonly timeoutMs: number
  readonly concurrency: number
  /** Null when it needs no approval. */
  readonly approvalTimeoutMs: number | null
  /** The arguments that its notification may show. */
  readonly show: readonly string[]
}

export type ToolDefaults = Pick<Settings, 'TOOL_TIMEOUT' | 'TOOL_CONCURRENCY'>

export function plainTool(url: URL, { TOOL_TIMEOUT, TOOL_CONCURRENCY }: ToolDefaults): Tool {
  return {
    url,
    idempotent: false,
    timeoutMs: TOOL_TIMEOUT,
    concurrency: TOOL_CONCURRENCY,
    approvalTimeoutMs: null,
    show: [],
  }
}

/** The configured tools, by names that may end in `*`. Null stands for one that is left to the team's own client. */
export class Tools {
  readonly #byName: ReadonlyMap<string, Tool | null>
  /** Longest first. */
  readonly #prefixes: readonly string[]

  constructor(byName: ReadonlyMap<string, Tool | null>) {
    this.#byName = byName
    this.#prefixes = [...byName.keys()]
      .flatMap((name) => (name.endsWith('*') ? [name.slice(0, -1)] : []))
      .sort((a, b) => b.length - a.length)
  }

  /** Whether any tool has a handler. */
  get areConfigured(): boolean {
    return this.#byName.values().some(Boolean)
  }

  find(toolName: string | null): Tool | undefined {
    if (toolName === null) return undefined
    if (this.#byName.has(toolName)) return this.#byName.get(toolName) ?? undefined
    const prefix = this.#prefixes.find((each) => toolName.startsWith(each))
    return (prefix !== undefined && this.#byName.get(`${prefix}*`)) || undefined
  }
}
