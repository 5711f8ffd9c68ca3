// A chaos run that passes says something only if each of its checks can fail.
import t from 'tap'
import { audit } from '../../chaos/audit.ts'
import { Ledger } from '../../chaos/ledger.ts'
import { clientCall } from '../../src/simulator/calls.ts'

/** The records of one call that went well, from its start, through a handler, to its end. */
function soundEvidence() {
  const ledger = new Ledger()
  const entry = ledger.open((serial) => clientCall({ argumentsJson: { serial } }))
  const acknowledged = () => ({ acknowledgements: 1, wasForgotten: false })
  Object.assign(entry, {
    events: { opening: acknowledged(), ending: acknowledged() },
    endedAs: 'COMPLETED',
    resultOwedBy: 'handler',
    owedChanges: ['call.ended'],
    owedNotifications: ['result.delivered'],
  })
  const view = () => ({
    key: 'key',
    phase: 'terminal',
    status: 'COMPLETED',
    argumentsJson: { serial: 0 },
    anomalies: [],
    submission: { state: 'delivered' },
  })
  return {
    ledger,
    calls: [view()],
    countedCalls: 1,
    applied: [{ call: entry.call, resultJson: { serial: 0 } }],
    toolRuns: [{ serial: 0, replica: 'replica-1', startedAt: 0 }],
    notifications: [{ type: 'result.delivered', call: view(), webhookId: 'msg_1' }],
    streamed: [{ event: 'call.ended', data: { call: view() } }],
    faults: [],
    unfinishedConversations: 0,
  }
}

const repeat = (list, changes?) => list.push({ ...list[0], ...changes })
const runAgainAfter = (fault) => (evidence) => {
  repeat(evidence.toolRuns)
  evidence.faults.push({ target: 'replica-1', isCrash: true, from: 100, to: 20_000, ...fault })
}

/** A check, and a harm that it alone has to notice. */
const HARMS = [
  ['events lost', ({ calls }) => calls[0].anomalies.push('missing_pre_terminal')],
  ['events lost', ({ calls }) => Object.assign(calls[0], { phase: 'pre-terminal' })],
  ['events lost', ({ ledger }) => Object.assign(ledger.entries[0].events.ending, { wasForgotten: true })],
  ['results lost', ({ applied }) => applied.pop()],
  ['results lost', ({ calls }) => Object.assign(calls[0], { submission: null })],
  ['results applied twice', ({ applied }) => repeat(applied)],
  ['terminal statuses changed', ({ streamed }) => Object.assign(streamed[0].data.call, { status: 'FAILED' })],
  ['notifications lost', ({ notifications }) => notifications.pop()],
  ['notifications made twice', ({ notifications }) => repeat(notifications, { webhookId: 'msg_2' })],
  ['tools run twice without a crash', runAgainAfter({ isCrash: false })],
  ['tools run twice without a crash', runAgainAfter({ target: 'replica-2' })],
  ['tools run twice without a crash', runAgainAfter({ from: 10_000 })],
  ['gaps in the stream', ({ streamed }) => streamed.pop()],
  ['changes streamed twice', ({ streamed }) => repeat(streamed)],
  ['streams that could not resume', ({ streamed }) => streamed.push({ event: 'reset' })],
  ['stray calls', (evidence) => Object.assign(evidence, { countedCalls: repeat(evidence.calls) })],
  ['miscounts in stats', (evidence) => evidence.countedCalls++],
  ['wrong answers', ({ ledger }) => ledger.wrongAnswers.push('500')],
  ['conversations left waiting', (evidence) => evidence.unfinishedConversations++],
]

function failedAfter(harm) {
  const evidence = soundEvidence()
  harm(evidence)
  return Object.entries(audit(evidence)).flatMap(([check, breaches]) => (breaches.length > 0 ? check : []))
}

t.test('each check of the audit notices its own harm', async (t) => {
  for (const [check, harm] of HARMS) t.strictSame(failedAfter(harm), [check], check)
  t.strictSame([...new Set(HARMS.map(([check]) => check))], Object.keys(audit(soundEvidence())), 'none is left out')
  t.strictSame(failedAfter(runAgainAfter({})), [], 'a crash in mid-request excuses a second run')
})
