import { join } from 'node:path'
import { scratchDir } from '../../test/fixtures/scratch-dir.ts'
import type { Fuzzer } from '../fuzzer.ts'
import { envFile, slippedEnvFile, slippedValue, variables } from './environment.ts'
import { slippedToolsFile, toolsFile } from './tools-file.ts'

export const settings: Fuzzer = {
  summary: 'Variables, .env and the tools file, against the values that they were written from',
  prepare() {
    const path = join(scratchDir(), 'file')
    return {
      variables,
      slippedValue,
      envFile: envFile(path),
      slippedEnvFile: slippedEnvFile(path),
      toolsFile: toolsFile(path),
      slippedToolsFile: slippedToolsFile(path),
    }
  },
}
