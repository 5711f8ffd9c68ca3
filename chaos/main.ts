import { randomInt } from 'node:crypto'
import { Option, program } from 'commander'
import { hasRedis, REDIS_SERVER } from '../test/fixtures/redis.ts'
import { deploy } from './deployment.ts'
import { FULL, SHORT } from './forms.ts'
import { Random } from './random.ts'
import { hasPassed, keepRecords, report } from './report.ts'
import { TOPOLOGIES, type Topology } from './topologies.ts'
import { Trial, type Verdict } from './trial.ts'

const ALL = Object.keys(TOPOLOGIES)

const options = program
  .name('npm run chaos --')
  .description('Runs the built service under load and faults, and checks that it kept what it acknowledged.')
  .option('--short', 'a run of about two minutes')
  .option('--seed <seed>', 'repeats the choice of traffic and faults, though not their timing', `${randomInt(1e6)}`)
  .addOption(new Option('--topology <names...>', 'what to run').choices(ALL).default(ALL))
  .parse()
  .opts<{ short?: boolean; seed: string; topology: Topology[] }>()

if (options.topology.some((topology) => topology !== 'embedded') && !hasRedis()) {
  program.error(`${REDIS_SERVER} is not installed. Install it, set REDIS_SERVER, or pass --topology embedded.`)
}

// Exiting is what ends the servers and removes their files.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1))

function say(message: string): void {
  console.log(`${process.uptime().toFixed(0).padStart(4)} s  ${message}`)
}

/** Returns when the faults are over. The verdict mostly waits for leases to lapse, so the next trial starts meanwhile. */
async function startTrial(topology: Topology): Promise<{ verdict: Promise<Verdict> }> {
  const deployment = await deploy(topology)
  const trial = new Trial(deployment, options.short ? SHORT : FULL, new Random(options.seed).fork(topology))
  const keep = (found: unknown): void =>
    say(`${topology}: failed; its records are in ${keepRecords(deployment, trial.storm.inflicted, found)}`)
  const keepAndThrow = (error: Error): never => {
    keep(error.message)
    throw error
  }

  async function conclude(): Promise<Verdict> {
    const verdict = await trial.judge().catch(keepAndThrow)
    if (hasPassed(verdict)) say(`${topology}: passed`)
    else keep(verdict.findings)
    await deployment.close()
    return verdict
  }

  say(`${topology}: load and faults`)
  await trial.runLoadAndFaults().catch(keepAndThrow)
  say(`${topology}: settling`)
  return { verdict: conclude() }
}

say(`seed ${options.seed}`)
const pending = new Map<Topology, Promise<Verdict>>()
for (const topology of new Set(options.topology)) pending.set(topology, (await startTrial(topology)).verdict)
const verdicts = new Map<Topology, Verdict>()
for (const [topology, verdict] of pending) verdicts.set(topology, await verdict)

const passed = [...verdicts.values()].every(hasPassed)
console.log(`\n${report(verdicts)}`)
say(`${passed ? 'PASSED' : 'FAILED'} with seed ${options.seed}`)
process.exitCode = passed ? 0 : 1
