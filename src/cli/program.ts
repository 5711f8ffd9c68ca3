// Each command is imported when it runs, so that a quick one does not pay for loading the service.
import { Command, InvalidArgumentError, Option } from 'commander'
import * as read from '../config/readers.ts'
import { ANOMALIES, EXECUTION_STATES, PHASES, STATUSES, SUBMISSION_STATES } from '../lifecycle/vocabulary.ts'
import { messageOf } from '../support/errors.ts'
import { VERSION } from '../support/version.ts'
import { SAMPLE_KINDS } from './support/options.ts'

function checked<Value>(reader: read.Reader<Value>): read.Reader<Value> {
  return (text) => {
    try {
      return reader(text.trim())
    } catch (error) {
      throw new InvalidArgumentError(`It ${messageOf(error)}.`)
    }
  }
}

const header = checked((text) => {
  const [, name = '', value = ''] = /^([^:]*?)\s*:\s*(.*)$/s.exec(text) ?? []
  if (!name) throw new Error("must be 'name: value'")
  return { [read.headerName(name)]: read.headerValue(value) }
})

const headerOption = new Option('-H, --header <header>', "a header of the delivery, as 'name: value'; repeatable")
headerOption.argParser((text, others?: Record<string, string>) => ({ ...others, ...header(text) }))

/** A command that speaks to a running service. */
function clientCommand(parent: Command, name: string, description: string, isDefault = false): Command {
  return parent
    .command(name, { isDefault })
    .description(description)
    .option('--url <url>', "the service's address (default: from HOST and PORT)", checked(read.httpUrl))
    .option('--json', 'print JSON')
}

function withCallKey(command: Command): Command {
  return command.argument(
    '<key>',
    "the call's key, as a list prints it",
    checked(read.matching(/^[\w-]/, "a call's key")),
  )
}

function withStreamFilters(command: Command): Command {
  return command
    .option('--conversation <key>', 'only this conversation')
    .option('--tool <name>', 'only this tool')
    .option('--client-tools', 'only client tools')
    .option('--no-client-tools', 'only server tools')
}

function withCallFilters(command: Command): Command {
  return withStreamFilters(command)
    .option('-q, --search <text>', 'only with this text in the arguments or the result, in any letter case')
    .option('--user <id>', 'only this user')
    .option('--since <when>', 'from this time, date (UTC) or duration ago, such as 2h')
    .option('--until <when>', 'up to just before it')
    .option('--run <id>', 'only this run')
    .option('--id <id>', 'only this tool call id')
    .option('--status <status>', STATUSES.join(', '), (text) => text.toUpperCase())
    .option('--phase <phase>', PHASES.join(', '), checked(read.oneOf(PHASES)))
    .option('--overdue', 'only overdue calls')
    .option('--submission <state>', SUBMISSION_STATES.join(', '), checked(read.oneOf(SUBMISSION_STATES)))
    .option('--execution <state>', EXECUTION_STATES.join(', '), checked(read.oneOf(EXECUTION_STATES)))
    .option('--anomaly <name>', ANOMALIES.join(', '))
}

export const program = new Command('toolhook')
  .description("A durable webhook receiver for an LLM agent platform's tool-call events")
  .version(VERSION)
  .exitOverride()
  .showHelpAfterError('Add --help to see the usage.')
  .addHelpText(
    'after',
    `
Settings come from the environment and from ./.env, and generated credentials from DATA_DIR.
Exit codes: 1 failed, 2 bad usage, 3 service unavailable, 4 credentials missing or refused.`,
  )

program
  .command('serve')
  .description('run the service')
  .action(async () => (await import('./serve.ts')).serve())

program
  .command('demo')
  .description('run it with a simulated platform and made-up traffic')
  .option('--port <port>', 'the port to listen on (default: any free one)', checked(read.integer(0, read.MAX_PORT)))
  .option('--json', 'print the address and the token as JSON')
  .action(async (options) => (await import('./demo.ts')).demo(options))

clientCommand(program, 'send', 'sign and post a sample call, or files')
  .argument('[file...]', 'one delivery each; - is standard input')
  .option('--sample <kind>', `${SAMPLE_KINDS.join(', ')} (default: completed)`, checked(read.oneOf(SAMPLE_KINDS)))
  .addOption(headerOption)
  .action(async (files, options) => (await import('./send.ts')).send(files, options))

program
  .command('try')
  .description("post one made-up call to a tool's handler, and print what the platform would get")
  .argument('<tool>', "the tool's name; it really runs", checked(read.matching(/^[^*]+$/, "one tool's name")))
  .argument('[arguments]', `a JSON object, such as '{"order": "A-17"}'`)
  .option('--user <id>', "the call's user", 'sample')
  .option('--conversation <key>', "the call's conversation", 'sample')
  .option('--yes', 'approve a tool that needs approval')
  .option('--json', 'print JSON')
  .action(async (tool, args, options) => (await import('./try.ts')).tryTool(tool, args, options))

clientCommand(program, 'status', 'show health, problems and counts; exit 1 on a problem').action(async (options) =>
  (await import('./status.ts')).status(options),
)

const calls = program
  .command('calls')
  .description('list calls, or show one')
  .addHelpText('after', '\nFor the filters, see toolhook calls list --help.')

withCallFilters(clientCommand(calls, 'list', 'list calls, newest first (the default)', true))
  .option('--limit <count>', 'the size of the page', '50')
  .option('--cursor <cursor>', 'where an earlier page ended')
  .action(async (options) => (await import('./list.ts')).list(options))

withCallKey(clientCommand(calls, 'show', 'show one call'))
  .option('--wait <duration>', 'wait this long for it to end, such as 30s')
  .action(async (key, options) => (await import('./show.ts')).show(key, options))

withCallFilters(clientCommand(program, 'export', 'print calls with their deliveries, as one line of JSON each')).action(
  async (options) => (await import('./export.ts')).exportCalls(options),
)

clientCommand(program, 'erase', "erase a user's or a conversation's calls; on a terminal, it asks first")
  .addOption(new Option('--user <id>', 'the user').conflicts('conversation'))
  .option('--conversation <key>', 'the conversation')
  .option('--dry-run', 'only count what would go')
  .option('-y, --yes', 'do not ask')
  .action(async (options) => (await import('./erase.ts')).erase(options))

clientCommand(program, 'approvals', 'list the calls that await a decision, with all their arguments')
  .option('--overdue', 'those that are past their deadline instead')
  .addOption(new Option('--reveal', 'show what REDACT masks in held calls, which is logged').conflicts('json'))
  .action(async (options) => (await import('./approvals.ts')).approvals(options))

withCallKey(clientCommand(program, 'reveal', "show a held call's arguments without REDACT, which is logged")).action(
  async (key, options) => (await import('./approvals.ts')).reveal(key, options),
)

withCallKey(clientCommand(program, 'approve', 'let a held tool run'))
  .option('--reason <text>', 'kept with the decision')
  .action(async (key, options) => (await import('./approvals.ts')).decide(key, true, options))

withCallKey(clientCommand(program, 'deny', 'refuse a held tool'))
  .option('--reason <text>', 'the model reads it')
  .action(async (key, options) => (await import('./approvals.ts')).decide(key, false, options))

withCallKey(clientCommand(program, 'dismiss', 'stop waiting for an overdue call whose end will never come')).action(
  async (key, options) => (await import('./approvals.ts')).dismiss(key, options),
)

withStreamFilters(clientCommand(program, 'tail', 'print changes as they happen')).action(async (options) =>
  (await import('./tail.ts')).tail(options),
)

clientCommand(program, 'replay', "read quarantined deliveries again, under today's settings").action(async (options) =>
  (await import('./replay.ts')).replay(options),
)

clientCommand(program, 'backup', 'write all that the store holds to a file')
  .argument('<file>', 'it is replaced only once the backup is whole')
  .option('--local', 'read the store that the settings name, while no service runs')
  .action(async (file, options) => (await import('./backup.ts')).backup(file, options))

program
  .command('restore')
  .description('fill the empty store that the settings name from a backup, while no service runs')
  .argument('<file>', 'what toolhook backup wrote, from either kind of store')
  .option('--json', 'print JSON')
  .action(async (file, options) => (await import('./restore.ts')).restoreFile(file, options))

program
  .command('inspect')
  .description('show how a captured delivery would be read')
  .argument('<file>', "the delivery's body; - is standard input")
  .addOption(headerOption)
  .option('--json', 'print JSON')
  .action(async (file, options) => (await import('./inspect.ts')).inspect(file, options))
