import { CommanderError } from 'commander'
import { ApiError, SetupError } from '../support/errors.ts'
import { program } from './program.ts'
import { EXIT_CODES, Failure } from './support/failure.ts'
import { note } from './support/terminal.ts'

// A reader that has had enough, such as `head`, closes the pipe.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error
  process.exit()
})

try {
  await program.parseAsync()
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && EXIT_CODES.usage
  else if (error instanceof ApiError) {
    note(error.message)
    process.exitCode = EXIT_CODES.unavailable
  } else if (error instanceof Failure || error instanceof SetupError) {
    for (const line of error instanceof Failure ? [error.message] : error.message.split('\n')) note(line)
    process.exitCode = EXIT_CODES[error instanceof Failure ? error.kind : 'failed']
  } else throw error
}
