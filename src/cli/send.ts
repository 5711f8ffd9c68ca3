import type { Settings } from '../config/settings.ts'
import { envelopeFrom } from '../webhooks/reading/envelope.ts'
import type { BatchAnswer, DeliveryAnswer } from '../webhooks/schemas.ts'
import { printCall } from './support/call-text.ts'
import { Client } from './support/client.ts'
import { Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import type { ClientOptions, Headers, SampleKind } from './support/options.ts'
import { readBody } from './support/read-body.ts'
import { type Parcel, sample } from './support/sample.ts'
import { sign } from './support/sign.ts'
import { dim, note, print, printJson } from './support/terminal.ts'

interface Options extends ClientOptions {
  readonly sample?: SampleKind
  readonly header?: Headers
}

async function* parcelsIn(files: readonly string[], { MAX_BODY_BYTES }: Settings): AsyncIterable<Parcel> {
  for (const file of files) yield { label: file, body: await readBody(file, MAX_BODY_BYTES), headers: {} }
}

/** The deliveries were accepted, so being unable to read their call back is no failure. */
async function showTracked(client: Client, key: string): Promise<void> {
  try {
    const call = await client.json(`v1/calls/${key}`, 'key')
    print()
    printCall(call)
    print()
    print(`In the console: ${client.address}#/calls/${key}`)
  } catch (error) {
    if (!(error instanceof Failure)) throw error
    note(`The call cannot be shown: ${error.message}`)
  }
}

export async function send(files: readonly string[], options: Options): Promise<void> {
  if (files.length > 0 && options.sample) throw new Failure('usage', 'Pass either files or --sample, not both.')
  const settings = localSettings()
  const client = new Client(settings, options.url)
  const parcels =
    files.length > 0 ? parcelsIn(files, settings) : sample(options.sample ?? 'completed', envelopeFrom(settings))

  const keys = new Set<string>()
  for await (const { label, body, headers } of parcels) {
    const signed = sign(settings, body, { 'content-type': 'application/json', ...headers, ...options.header })
    const answer = await client.deliver(body, signed).catch((error: unknown) => {
      throw error instanceof Failure && files.length > 1 ? new Failure(error.kind, `${label}: ${error.message}`) : error
    })
    const parsed: DeliveryAnswer | BatchAnswer = JSON.parse(answer)
    if (options.json) printJson(answer)
    const outcomes = 'outcomes' in parsed ? parsed.outcomes : [parsed]
    for (const [index, { outcome, callKey }] of outcomes.entries()) {
      if (callKey) keys.add(callKey)
      if (!options.json) print(outcome, dim(callKey ?? '-'), 'outcomes' in parsed ? `${label}[${index}]` : label)
    }
    if (outcomes.length === 0) note(`${label} is a batch with no events.`)
    if (outcomes.some(({ outcome }) => outcome === 'quarantined'))
      throw new Failure('failed', `${label}: some of its events are in quarantine; toolhook inspect shows why.`)
  }
  const [key, another] = keys
  if (key && !another && !options.json) await showTracked(client, key)
}
