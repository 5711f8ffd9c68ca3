import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import type { CallView } from '../../src/calls/schemas.ts'
import { HOUR } from '../../src/support/units.ts'
import { type Filled, LARGE, onEachFilled, someCall } from '../fixtures/filled-stores.ts'
import { RARE_TEXT } from '../fixtures/rarities.ts'
import type { Lab } from '../lab/lab.ts'
import { getPages, millisecondsOf } from '../load/client.ts'
import { equalTo, type Figure, note, quantity, spread, under } from '../report/figures.ts'
import { percentile } from '../report/statistics.ts'
import type { Scenario } from './scenario.ts'

/** Each is asked about calls from all over the store. */
interface Question {
  name: string
  withinMs: number
  filters(about: CallView): Record<string, string>
  /** A search is over only at its last page. */
  pages: number
  isAnswer(found: CallView[], about: CallView): boolean
}

const SAMPLES = 300
const WARM_UP = 50

const later = (time: string, milliseconds: number): string => new Date(Date.parse(time) + milliseconds).toISOString()
const areOfUser = (found: CallView[], { userId }: CallView): boolean => found.every((call) => call.userId === userId)

const QUESTIONS: Question[] = [
  {
    name: 'a page by user',
    withinMs: 20,
    filters: ({ userId }) => ({ userId: String(userId) }),
    pages: 1,
    isAnswer: (found, about) => found.length > 0 && areOfUser(found, about),
  },
  {
    name: 'a page by time',
    withinMs: 20,
    filters: ({ createdAt }) => ({ since: later(createdAt, -HOUR), until: later(createdAt, 1) }),
    pages: 1,
    isAnswer: (found, { createdAt }) => found.length === 50 && found[0]?.createdAt === createdAt,
  },
  {
    name: 'a search within a user',
    withinMs: 100,
    filters: ({ userId, argumentsJson }) => ({ userId: String(userId), q: String(argumentsJson.query) }),
    pages: Number.POSITIVE_INFINITY,
    isAnswer: (found, about) => found.some(({ key }) => key === about.key) && areOfUser(found, about),
  },
]

async function find(
  { server }: Filled,
  filters: Record<string, string>,
  mostPages: number,
): Promise<{ found: CallView[]; milliseconds: number }> {
  const pages: CallView[][] = []
  const milliseconds = await millisecondsOf(async () => {
    for await (const page of getPages(server.url, filters)) if (pages.push(page) === mostPages) break
  })
  return { found: pages.flat(), milliseconds }
}

async function ask(
  lab: Lab,
  filled: Filled,
  { name, withinMs, filters, pages, isAnswer }: Question,
): Promise<Figure[]> {
  const latencies: number[] = []
  for (let sample = -lab.scaled(WARM_UP); sample < lab.scaled(SAMPLES); sample++) {
    const about = await someCall(filled)
    const { found, milliseconds } = await find(filled, filters(about), pages)
    if (!isAnswer(found, about)) throw new Error(`${name} gave the wrong calls for ${JSON.stringify(filters(about))}`)
    if (sample >= 0) latencies.push(milliseconds)
  }
  return [
    note(`${filled.server.name}: ${name}`, spread(latencies)),
    under('  p99', percentile(latencies, 99), withinMs, 'ms'),
  ]
}

/** The matches are the oldest calls. grep has the file in memory, and the fastest locale. */
async function searchEverything(filled: Filled): Promise<Figure[]> {
  const { path } = await filled.exported()
  const grep = async (): Promise<number> => {
    const flags = ['--count', '--ignore-case', '--fixed-strings']
    return Number((await promisify(execFile)('env', ['LC_ALL=C', 'grep', ...flags, RARE_TEXT, path])).stdout)
  }
  const matches = await grep()
  const grepMilliseconds = await millisecondsOf(grep)
  const { found, milliseconds } = await find(filled, { q: RARE_TEXT }, Number.POSITIVE_INFINITY)
  return [
    note(`${filled.server.name}: a search of everything`, quantity(milliseconds / 1000, 's')),
    note('  grep over the export', quantity(grepMilliseconds / 1000, 's')),
    equalTo("  matches, against grep's", found.length, matches, ''),
  ]
}

export const finding: Scenario = {
  summary: `Pages by user and by time, and searches, one at a time, among ${quantity(LARGE)} calls`,

  run: (lab) =>
    onEachFilled(lab, LARGE, async (filled) => [
      ...(await Array.fromAsync(QUESTIONS, (question) => ask(lab, filled, question))).flat(),
      ...(await searchEverything(filled)),
    ]),
}
