import { createReadStream, statSync } from 'node:fs'
import type { CallView } from '../../src/calls/schemas.ts'
import { type CallFacts, factsOf } from '../checks/calls.ts'
import { sameItems } from '../checks/same.ts'
import { type Filled, LARGE, onEachFilled } from '../fixtures/filled-stores.ts'
import { RARE_USER } from '../fixtures/rarities.ts'
import { jsonLinesOf } from '../load/client.ts'
import { atLeast, type Figure, note, quantity, under } from '../report/figures.ts'
import type { Scenario } from './scenario.ts'

const MOST_MEGABYTES = 400

async function* callsInExport(path: string): AsyncIterable<CallFacts> {
  for await (const call of jsonLinesOf<CallView>(createReadStream(path)))
    if (call.userId !== RARE_USER) yield factsOf(call)
}

async function figuresOf({ server, lane, calls, rates, anonymousBytes, exported }: Filled): Promise<Figure[]> {
  const { name } = server
  // The first tenth includes warming up, which would flatter the last.
  const early = Math.max(...rates.slice(0, 2))
  const { path, ...taken } = await exported()
  return [
    note(`${name}: events/s in each tenth`, rates.map((rate) => quantity(rate)).join(' ')),
    atLeast(`${name}: the last tenth, against the faster of the first two`, Number(rates.at(-1)) / early, 0.6, 'x'),
    under(`${name}: the most anonymous memory, while filling`, anonymousBytes / 1e6, MOST_MEGABYTES, 'MB'),
    note(`${name}: space for a call`, quantity((await server.storedBytes()) / calls, 'B')),
    note(
      `${name}: an export of ${quantity(statSync(path).size / 1e6, 'MB')}`,
      quantity(taken.milliseconds / 1000, 's'),
    ),
    under(`${name}: the most anonymous memory, while exporting`, taken.anonymousBytes / 1e6, MOST_MEGABYTES, 'MB'),
    await sameItems(`${name}: calls in the export`, lane.sentCalls(), callsInExport(path)),
  ]
}

export const million: Scenario = {
  summary: `Taking in and exporting ${quantity(LARGE)} calls, with default settings and a 256 MiB heap`,
  run: (lab) => onEachFilled(lab, LARGE, figuresOf),
}
