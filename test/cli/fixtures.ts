import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Sendable, serialise } from '../../src/simulator/sender.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'

export function fileOf(body: Sendable): string {
  const file = join(scratchDir(), 'delivery.json')
  writeFileSync(file, serialise(body))
  return file
}

export function jsonLines(output: string) {
  return output
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))
}
