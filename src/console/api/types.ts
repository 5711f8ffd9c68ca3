import type { CallPage, CallView, SubmissionView } from '../../calls/schemas.ts'
import type { JsonText } from '../json/tokens.ts'

/** The members of an answer that hold the user's own JSON. The console keeps them as text. */
export const USER_JSON = ['argumentsJson', 'resultJson', 'endReason', 'error'] as const

type KeptAsText<View> = {
  [Name in keyof View]: Name extends (typeof USER_JSON)[number]
    ? JsonText | Extract<View[Name] & null, null>
    : View[Name]
}

export type Submission = KeptAsText<SubmissionView>
export type Call = Omit<KeptAsText<CallView>, 'submission'> & { submission: Submission | null }
export type Calls = Omit<CallPage, 'calls'> & { calls: Call[] }
