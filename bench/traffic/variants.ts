import { type Call, type CallSeries, usualCall } from './calls.ts'
import { cloudEventsEnvelope, noEnvelope, snakeCaseEnvelope } from './envelopes.ts'
import { pairs, type Workload, withDuplicates } from './workload.ts'

type Variant = (call: CallSeries) => Workload

const CALLS_FOR_EACH_VARIANT = 100_000_000

function callsWith(change: (call: Call, number: number) => Partial<Call>): Variant {
  return (series) =>
    pairs({
      call: (number) => {
        const call = series(number)
        return { ...call, ...change(call, number) }
      },
    })
}

const VARIANTS: Record<string, Variant> = {
  'CloudEvents envelope': (call) => pairs({ call, envelope: cloudEventsEnvelope }),
  'snake_case fields': (call) => pairs({ call, envelope: snakeCaseEnvelope }),
  'no envelope or event name': (call) => pairs({ call, envelope: noEnvelope }),
  'ids of 200 characters': callsWith(({ id, conversationKey, runId }) => ({
    id: id.padStart(200, 'c'),
    conversationKey: conversationKey.padStart(200, 'k'),
    runId: runId.padStart(200, 'r'),
  })),
  'non-ASCII text': callsWith(({ conversationKey }, number) => ({
    conversationKey: `会話_${conversationKey}`,
    argumentsJson: `{"запрос":"顧客${number}の未処理の注文 📦 für Zoë \\u00e9","limit":20}`,
  })),
  'large numbers': callsWith((_call, number) => ({
    argumentsJson: `{"order":9007199254740993${number},"rate":0.12345678901234567890123,"limit":1e300}`,
  })),
  '20% duplicates': (call) => withDuplicates(pairs({ call }), 5),
  'terminal event first': (call) => pairs({ call, terminalFirst: true }),
  'one hot conversation': callsWith(() => ({ conversationKey: 'conv_hot' })),
  'a conversation for each call': callsWith(({ id }) => ({ conversationKey: `conv_${id}`, runId: `run_${id}` })),
}

/** Each differs from the usual traffic in one way. They share no call with it or each other, so one store takes all. */
export const UNUSUAL_WORKLOADS = Object.entries(VARIANTS).map(([name, variant], index) => ({
  name,
  workload: variant((number) => usualCall((index + 1) * CALLS_FOR_EACH_VARIANT + number)),
}))
