// The names of the platform's wire format, each marked with how well it is known.

/** Documented. */
export const SUBMIT_PATH = '/api/v1/llm/submit-client-tool-results'
/** Documented. Its request and answer are unknown, so both pass through untouched. */
export const SUBMIT_SYNC_PATH = `${SUBMIT_PATH}-sync`
/** Observed in a public client. */
export const LIST_PENDING_PATH = '/api/v1/llm/list-pending-client-tools'
/** Observed in a public client. It takes `conversationKey`, and answers `{runId}`. */
export const SEND_MESSAGE_PATH = '/api/v1/llm/send-message'

/** Documented. */
export const STARTED_EVENT = 'llm.tool_call_started'
/** Documented. */
export const APPROVAL_EVENT = 'llm.tool_call_approval_required'
/** Inferred from the title of an example. */
export const COMPLETED_EVENT = 'llm.tool_call_completed'

/** Documented for EXECUTING, REQUIRES_CONFIRMATION and COMPLETED; assumed for the others. */
export const STATUS_PREFIX = 'TOOL_EXECUTION_STATUS_'
/** Observed in a public client. */
export const CLIENT_SERVER_ID = 'client'

/** Documented. */
export const PRE_TERMINAL_STATUSES = ['EXECUTING', 'REQUIRES_CONFIRMATION'] as const
/** Documented. */
export const TERMINAL_STATUSES = ['COMPLETED', 'FAILED', 'CANCELLED', 'TIMED_OUT'] as const
export type TerminalStatus = (typeof TERMINAL_STATUSES)[number]
export type EventStatus = (typeof PRE_TERMINAL_STATUSES)[number] | TerminalStatus
