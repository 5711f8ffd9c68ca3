// The call, the request and the reading of the answer are the service's own, so this prints what the platform would get.
import { Redaction } from '../calls/redaction.ts'
import { CallViews } from '../calls/view.ts'
import { loadTools } from '../config/load-tools.ts'
import type { Settings } from '../config/settings.ts'
import type { Tool } from '../config/tools.ts'
import type { Call } from '../lifecycle/call.ts'
import type { Execution, HandlerAttempt } from '../lifecycle/execution.ts'
import { type Attempted, afterHandler } from '../lifecycle/run.ts'
import { fieldOf, type Submission } from '../lifecycle/submission.ts'
import { excerpt } from '../support/excerpt.ts'
import { HttpClient } from '../support/outgoing/http-client.ts'
import { SignedPoster } from '../support/signing/signed-poster.ts'
import { HandlerClient } from '../tools/handler-client.ts'
import { detailOf, outcomeOf } from '../tools/handler-outcome.ts'
import { runOrder } from '../tools/planner.ts'
import { EXIT_CODES, Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import { madeUpRun } from './support/made-up-run.ts'
import { dim, onOneLine, print, printJson, printTable } from './support/terminal.ts'

interface Options {
  readonly user: string
  readonly conversation: string
  readonly yes?: boolean
  readonly json?: boolean
}

async function findTool(settings: Settings, name: string): Promise<Tool> {
  const tool = (await loadTools(settings)).find(name)
  if (tool) return tool
  const [setting] = (['TOOLS_FILE', 'TOOL_HANDLERS'] as const).filter((each) => settings[each])
  throw new Failure(
    'failed',
    setting ? `${setting} gives ${name} no handler.` : 'Set TOOLS_FILE or TOOL_HANDLERS, to say where the handler is.',
  )
}

async function askHandler(settings: Settings, tool: Tool, call: Call): Promise<Omit<Attempted, 'retryAt'>> {
  const http = new HttpClient(settings)
  const poster = new SignedPoster(http, settings.OUTBOUND_SECRET ?? [])
  const at = Date.now()
  const answer = await new HandlerClient({ poster, maxAnswerBytes: settings.MAX_BODY_BYTES }).ask(tool, {
    job: runOrder(call),
    callJson: new CallViews(settings, new Redaction()).forHandler(call),
    callback: { path: `/v1/calls/${call.key}/result`, token: 'made-up-by-toolhook-try' },
  })
  const durationMs = Date.now() - at
  await http.close()
  const outcome = outcomeOf(answer)
  const detail = detailOf(answer, outcome)
  return { outcome, attempt: { at, durationMs, status: answer.status ?? null, detail: detail && excerpt(detail) } }
}

interface Report extends Pick<Execution, 'state' | 'reason'>, Omit<HandlerAttempt, 'at'> {
  readonly wouldRetry: boolean
}

function printReport({ url }: Tool, report: Report, submission: Submission | null): void {
  const { state, reason, status, durationMs, detail, wouldRetry } = report
  const resultJson = submission && fieldOf(submission, 'resultJson')
  const rows = Object.entries({
    handler: url.origin,
    execution: `${state} in ${durationMs} ms`,
    reason,
    answer: status !== null && detail !== resultJson && detail,
    retries: wouldRetry && 'the service would try again for up to 2 minutes first',
  })
  printTable(rows.flatMap(([label, value]) => (value ? [[dim(label), value]] : [])))
  print()
  if (!submission) print('The platform would get nothing until the callback. This one is made up, and opens nothing.')
  else if (!resultJson) print('The platform would get an empty result, and record FAILED.')
  else {
    print('The platform would get this result. It is not empty, so it would record COMPLETED:')
    print(onOneLine(resultJson))
  }
}

export async function tryTool(name: string, argumentsText: string | undefined, options: Options): Promise<void> {
  const settings = localSettings()
  const tool = await findTool(settings, name)
  const running = madeUpRun({ name, userId: options.user, conversationKey: options.conversation }, argumentsText, tool)
  if (tool.approvalTimeoutMs !== null && !options.yes)
    throw new Failure('usage', `${name} needs approval, and it would really run. Add --yes to approve it.`)

  const attempted = await askHandler(settings, tool, running)
  const ifRetriedAt = (retryAt: number): Call => afterHandler(running, { ...attempted, retryAt }, tool, Date.now())
  const { execution, submission } = ifRetriedAt(Number.POSITIVE_INFINITY)
  const { state, reason } = execution as Execution
  const { status, durationMs, detail } = attempted.attempt
  const report = { state, reason, status, durationMs, detail, wouldRetry: ifRetriedAt(0).execution?.state === 'queued' }
  if (state === 'failed') process.exitCode = EXIT_CODES.failed
  if (options.json) printJson(`${JSON.stringify(report).slice(0, -1)},"result":${submission?.text ?? null}}`)
  else printReport(tool, report, submission)
}
