import { Program } from '../../test/fixtures/program.ts'
import { scratchDir } from '../../test/fixtures/scratch-dir.ts'
import { TOOLHOOK_BIN } from './lab.ts'
import type { Server } from './server.ts'

/** Runs a command of the CLI with a service's settings, and gives its milliseconds. */
export async function timeCommand({ settings }: Server, ...args: string[]): Promise<number> {
  const cwd = scratchDir()
  const start = performance.now()
  const cli = new Program({ command: process.execPath, args: [TOOLHOOK_BIN, ...args], cwd, env: settings })
  if ((await cli.exited).code !== 0) throw new Error(`toolhook ${args.join(' ')} failed:\n${cli.output}`)
  return performance.now() - start
}
