import { Command, InvalidArgumentError, Option } from 'commander'

export type Store = 'embedded' | 'redis'

export interface Options {
  rounds: number
  seconds: number
  scale: number
  stores: Store[]
  appendfsync: string
  nodeFlags: string[]
  chart: string
  against?: string
  old?: string
}

const STORES: Store[] = ['embedded', 'redis']

function whole(text: string): number {
  if (!Number.isInteger(positive(text))) throw new InvalidArgumentError('It must be a whole number.')
  return Number(text)
}

function positive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a number above 0.')
  return Number(text)
}

/** Reads the command line. The scenarios come back in their own order, whichever way they were typed. */
export function readCommandLine<Scenario extends { summary: string }>(
  scenarios: Record<string, Scenario>,
): { chosen: [string, Scenario][]; options: Options } {
  const known = Object.keys(scenarios)
  const list = Object.entries(scenarios).map(([name, { summary }]) => `  ${name.padEnd(12)}${summary}`)
  const command = new Command('npm run bench --')
    .description('Measures the built service beside its peers. It needs Linux, wrk and redis-server.')
    .argument('[scenarios...]', 'by default, all of them')
    .option('--rounds <count>', 'interleaved rounds, after one that warms up', whole, 3)
    .option('--seconds <seconds>', 'of one contender in one round of throughput', positive, 2.5)
    .option('--scale <factor>', 'multiplies every other count and duration: 0.01 makes a quick trial', positive, 1)
    .addOption(new Option('--store <store>', 'measure only this one').choices(STORES))
    .addOption(
      new Option('--appendfsync <policy>', 'of every Redis').choices(['everysec', 'always']).default('everysec'),
    )
    .option('--node-flags <flags>', 'for the service, such as "--cpu-prof --cpu-prof-dir=/tmp/profiles"', '')
    .option('--chart <path>', 'where the ingest scenario writes its chart', 'bench/ingest.svg')
    .option('--against <checkout>', 'another built toolhook, which the ingest scenario races too')
    .option('--old <checkout>', 'a built toolhook 0.1.0, which writes what the migration scenario opens')
    .addHelpText('after', `\nScenarios:\n${list.join('\n')}`)
    .parse()

  const unknown = command.args.find((name) => !known.includes(name))
  if (unknown) command.error(`error: there is no scenario '${unknown}'. Choose from: ${known.join(', ')}`)

  const { store, nodeFlags, ...given } = command.opts<
    Omit<Options, 'stores' | 'nodeFlags'> & { store?: Store; nodeFlags: string }
  >()
  return {
    chosen: Object.entries(scenarios).filter(([name]) => command.args.length === 0 || command.args.includes(name)),
    options: { ...given, stores: store ? [store] : STORES, nodeFlags: nodeFlags.split(' ').filter(Boolean) },
  }
}
