// The package's exports. Each TypeBox schema also names the type of what it accepts.

export { CallPage, CallView, EventView, ExecutionView, SubmissionView } from './calls/schemas.ts'
export { Stats } from './calls/statistics/schemas.ts'
export { StreamedChange } from './changes/schemas.ts'
export type { Anomaly, ChangeType, ExecutionState, Phase, Status, SubmissionState } from './lifecycle/vocabulary.ts'
export { Notification } from './notifications/schemas.ts'
export {
  ClientToolResult,
  SubmitResultsRequest,
  ToolCall,
  ToolCallCompletedEvent,
  ToolCallStartedEvent,
} from './platform/schemas.ts'
export { Problem, ProblemReport } from './problems/schemas.ts'
export { ResultReport, ResultsAnswer } from './results/schemas.ts'
export { ErrorAnswer } from './server/responses.ts'
export { Advice, AdviceList } from './webhooks/advice/schemas.ts'
export { QuarantinedDelivery, QuarantinePage, ReplayReport } from './webhooks/quarantine/schemas.ts'
export { BatchAnswer, DeliveryAnswer } from './webhooks/schemas.ts'
