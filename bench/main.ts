import { closeFilledStores } from './fixtures/filled-stores.ts'
import { Lab } from './lab/lab.ts'
import { readCommandLine } from './options.ts'
import { quantity, table } from './report/figures.ts'
import { describeMachine } from './report/machine.ts'
import { approvals } from './scenarios/approvals.ts'
import { backups } from './scenarios/backups.ts'
import { batches } from './scenarios/batches.ts'
import { bodies } from './scenarios/bodies.ts'
import { finding } from './scenarios/finding.ts'
import { forwarding } from './scenarios/forwarding.ts'
import { gateway } from './scenarios/gateway.ts'
import { growth } from './scenarios/growth.ts'
import { ingest } from './scenarios/ingest.ts'
import { inputs } from './scenarios/inputs.ts'
import { latency } from './scenarios/latency.ts'
import { levelling } from './scenarios/levelling.ts'
import { meanwhile } from './scenarios/meanwhile.ts'
import { migration } from './scenarios/migration.ts'
import { million } from './scenarios/million.ts'
import { reads } from './scenarios/reads.ts'
import { redaction } from './scenarios/redaction.ts'
import { restart } from './scenarios/restart.ts'
import { reusedIds } from './scenarios/reused-ids.ts'
import type { Scenario } from './scenarios/scenario.ts'
import { startup } from './scenarios/startup.ts'
import { streams } from './scenarios/streams.ts'
import { tools } from './scenarios/tools.ts'
import { trips } from './scenarios/trips.ts'
import { watching } from './scenarios/watching.ts'

// From `million` on, they share stores that stay up once filled. The two that change those come last.
const SCENARIOS = {
  ingest,
  'reused-ids': reusedIds,
  batches,
  redaction,
  inputs,
  bodies,
  growth,
  forwarding,
  trips,
  latency,
  levelling,
  tools,
  approvals,
  gateway,
  watching,
  streams,
  startup,
  migration,
  million,
  reads,
  finding,
  backups,
  meanwhile,
  restart,
}

/** Prints the scenario's table, and tells whether it met every target. */
async function report(lab: Lab, name: string, scenario: Scenario): Promise<boolean> {
  console.log(`\n## ${name}\n\n${scenario.summary}.\n`)
  const start = performance.now()
  try {
    const figures = await scenario.run(lab)
    console.log(`${table(figures)}\n\nIt took ${quantity((performance.now() - start) / 1000, 's')}.`)
    return figures.every(({ target }) => target?.isMet ?? true)
  } catch (error) {
    console.error(error)
    return false
  } finally {
    await lab.clear()
  }
}

// Only an exit stops the servers and removes their files.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

const { chosen, options } = readCommandLine(SCENARIOS)
console.log(`Machine: ${describeMachine()}`)
console.log(
  `Rounds: ${options.rounds} of ${options.seconds} s. Scale: ${options.scale}. appendfsync: ${options.appendfsync}.`,
)

const lab = new Lab(options)
const fellShort: string[] = []
for (const [name, scenario] of chosen) {
  if (!(await report(lab, name, scenario))) fellShort.push(name)
}
await closeFilledStores()

console.log(`\nIn all it took ${quantity(process.uptime() / 60)} minutes.`)
console.log(fellShort.length === 0 ? 'Every target was met.' : `Missed a target or failed: ${fellShort.join(', ')}.`)
process.exitCode = fellShort.length === 0 ? 0 : 1
