import { spawnSync } from 'node:child_process'
import type { ApiClient } from '../fixtures/api-client.ts'

/** For `testNeeding`. */
export const PROMTOOL = { program: 'promtool', isInstalled: spawnSync('promtool', ['--version']).status === 0 }

/** Each series' value, by its name without `toolhook_`, with its labels sorted: `calls_total{status="…",tool="…"}`. */
export async function scrape(api: ApiClient): Promise<Record<string, number>> {
  const { status, text } = await api.get('/metrics')
  if (status !== 200) throw new Error(`/metrics was answered ${status}: ${text}`)
  return Object.fromEntries(
    Array.from(text.matchAll(/^toolhook_(\w+)(?:\{(.*)\})? (\S+)$/gm), ([, name, labels, value]) => [
      labels ? `${name}{${labels.match(/\w+="(?:[^"\\]|\\.)*"/g).sort()}}` : name,
      Number(value),
    ]),
  )
}
