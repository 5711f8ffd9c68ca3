// What several commands take from the command line.

export const SAMPLE_KINDS = ['completed', 'failed', 'executing', 'approval'] as const
export type SampleKind = (typeof SAMPLE_KINDS)[number]

export type Headers = Record<string, string>
export type Query = Record<string, string | boolean | undefined>

export interface ClientOptions {
  readonly url?: URL
  readonly json?: boolean
}

export interface StreamFilters {
  readonly conversation?: string
  readonly tool?: string
  readonly clientTools?: boolean
}

export function streamQuery({ conversation, tool, clientTools }: StreamFilters): Query {
  return { conversationKey: conversation, toolName: tool, isClientTool: clientTools }
}

export interface CallOptions extends StreamFilters {
  readonly search?: string
  readonly user?: string
  readonly run?: string
  readonly id?: string
  readonly status?: string
  readonly phase?: string
  readonly overdue?: boolean
  readonly submission?: string
  readonly execution?: string
  readonly anomaly?: string
  readonly since?: string
  readonly until?: string
}

export function callQuery(options: CallOptions): Query {
  const { search, user, run, id, status, phase, overdue, submission, execution, anomaly, since, until } = options
  const renamed = { ...streamQuery(options), q: search, userId: user, runId: run, toolCallId: id }
  return { ...renamed, status, phase, overdue, submission, execution, anomaly, since, until }
}
