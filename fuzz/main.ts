import { setImmediate as nextTurn } from 'node:timers/promises'
import { inspect } from 'node:util'
import { Command, InvalidArgumentError } from 'commander'
import { Random } from '../chaos/random.ts'
import { backup } from './backup.ts'
import { cursors } from './cursors.ts'
import type { Fuzzer, Trial } from './fuzzer.ts'
import { journal } from './journal.ts'
import { json } from './json/fuzzer.ts'
import { settings } from './settings/fuzzer.ts'

interface Options {
  seconds: number
  seed: string
  input?: number
}

const FUZZERS: Record<string, Fuzzer> = { json, settings, cursors, backup, journal }
/** One fault can fail every input. */
const MOST_FINDINGS = 5

function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.')
  return Number(text)
}

/** Tells whether it found nothing. Each input follows from the seed and its number alone. */
async function run(kind: string, fuzzer: Fuzzer, { seconds, seed, input }: Options): Promise<boolean> {
  await using cleanUp = new AsyncDisposableStack()
  const trials = Object.entries(await fuzzer.prepare(cleanUp))
  const outcomes = new Map<string, number>()
  const [deadline, cpuBefore] = [performance.now() + seconds * 1000, process.cpuUsage()]
  let [tried, findings] = [0, 0]

  do {
    const number = input ?? tried
    const [name, trial] = trials[number % trials.length] as [string, Trial]
    let shown: unknown
    try {
      await trial(new Random(`${seed}/${kind}/${number}`), {
        input: (value) => (shown = value),
        outcome: (outcome) => outcomes.set(`${name}: ${outcome}`, (outcomes.get(`${name}: ${outcome}`) ?? 0) + 1),
      })
    } catch (error) {
      findings++
      console.error(`\n${kind}, ${name}: npm run fuzz -- ${kind} --seed ${seed} --input ${number}`)
      console.error(
        inspect(shown, { depth: null, maxStringLength: 2000, breakLength: Number.POSITIVE_INFINITY }),
        error,
      )
    }
    // Signals are heard only between turns.
    if (++tried % 100 === 0) await nextTurn()
  } while (input === undefined && findings < MOST_FINDINGS && performance.now() < deadline)

  const { user, system } = process.cpuUsage(cpuBefore)
  console.log(`\n${kind}: ${tried} inputs in ${Math.round((user + system) / 1e6)} s of CPU, ${findings} wrong`)
  for (const outcome of [...outcomes.keys()].sort())
    console.log(`${`${outcomes.get(outcome)}`.padStart(10)}  ${outcome}`)
  return findings === 0
}

// Only an exit stops Redis and removes the scratch files.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

const list = Object.entries(FUZZERS).map(([kind, { summary }]) => `  ${kind.padEnd(10)}${summary}`)
const command: Command = new Command('npm run fuzz --')
  .description("Holds toolhook's own parsers against oracles, on generated input. It needs redis-server.")
  .argument('[kinds...]', 'by default, all of them')
  .option('--seconds <seconds>', 'for each kind', count, 60)
  .option('--seed <seed>', 'repeats a run', String(Date.now()))
  .option('--input <number>', 'tries only this input of the seed', count)
  .addHelpText('after', `\nKinds:\n${list.join('\n')}`)
  .parse()

const options = command.opts<Options>()
const chosen = (command.args.length > 0 ? command.args : Object.keys(FUZZERS)).map((kind): [string, Fuzzer] => [
  kind,
  FUZZERS[kind] ?? command.error(`error: there is no kind '${kind}'. Choose from: ${Object.keys(FUZZERS).join(', ')}`),
])
console.log(`Seed: ${options.seed}`)
for (const [kind, fuzzer] of chosen) if (!(await run(kind, fuzzer, options))) process.exitCode = 1
