import { deepStrictEqual, match, ok } from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { parse, stringify } from 'yaml'
import type { Random } from '../../chaos/random.ts'
import type { Tool } from '../../src/config/tools.ts'
import { readToolsFile } from '../../src/config/tools-file.ts'
import type { ToolEntry } from '../../src/config/tools-schema.ts'
import type { Trial } from '../fuzzer.ts'
import { mutate } from '../mutate.ts'
import { SLIPS, unlessRefused } from './environment.ts'
import { duration, urlOf } from './values.ts'

type PlainTool = Omit<Tool, 'url'> & { url: string }

const DEFAULTS = { TOOL_TIMEOUT: 60_000, TOOL_CONCURRENCY: 32 }
const NAMES = ['refund', 'crm_*', '*', 'null', 'no', '007', '1e3', 'a.b', 'a: b', '#1', 'возврат', '__proto__']
const YAML_SLIPS = [...SLIPS, '\n  ', ': ', '- ', '? ', '&a ', '*a', '<<: ', '!!str ', '---\n', 'null', 'yes']
const PASSWORD = /(?<=me:)[^@]{16,}(?=@)/g

function toolOf(random: Random): [entry: ToolEntry | null, tool: PlainTool | null] {
  if (random.happens(0.15)) return [null, null]
  const maybe = <Value>(value: Value): Value | undefined => (random.happens(0.5) ? value : undefined)
  const [url, timeout, idempotent] = [urlOf(random), maybe(duration(random)), maybe(random.happens(0.5))]
  const [concurrency, approval] = [maybe(random.between(1, 10_000)), maybe(random.happens(0.8))]
  const [patience, show] = approval ? [maybe(duration(random)), maybe(['amount', 'no', '1'])] : []
  return [
    { url: url.text, timeout: timeout?.text, idempotent, concurrency, approval, approvalTimeout: patience?.text, show },
    {
      url: url.value,
      idempotent: idempotent ?? false,
      timeoutMs: timeout?.value ?? DEFAULTS.TOOL_TIMEOUT,
      concurrency: concurrency ?? DEFAULTS.TOOL_CONCURRENCY,
      approvalTimeoutMs: approval ? (patience?.value ?? 240_000) : null,
      show: show ?? [],
    },
  ]
}

function fileOf(random: Random): { text: string; tools: Map<string, PlainTool | null> } {
  const made = random
    .shuffle(NAMES)
    .slice(0, random.between(1, 4))
    .map((name) => [name, ...toolOf(random)] as const)
  const entries = Object.fromEntries(made.map(([name, entry]) => [name, entry]))
  const text = random.happens(0.3)
    ? JSON.stringify(entries, null, random.pick([0, 2, '\t']))
    : stringify(entries, {
        indent: random.pick([1, 2, 4]),
        collectionStyle: random.pick(['any', 'any', 'flow']),
        defaultStringType: random.pick(['PLAIN', 'PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE']),
        directives: random.happens(0.2),
      })
  return {
    text: random.pick(['', '\ufeff']) + text.replaceAll('\n', random.pick(['\n', '\r\n'])),
    tools: new Map(made.map(([name, , tool]) => [name, tool])),
  }
}

function readThrough(path: string, text: string): Map<string, PlainTool | null> {
  writeFileSync(path, text)
  return new Map(
    Array.from(readToolsFile(path, DEFAULTS), ([name, tool]) => [name, tool && { ...tool, url: tool.url.href }]),
  )
}

export const toolsFile =
  (path: string): Trial =>
  (random, note) => {
    const { text, tools } = fileOf(random)
    note.input(text)
    deepStrictEqual(readThrough(path, text), tools)
    note.outcome('read as meant')
  }

/** After a slip it is refused, at a line and with no password, or it holds and repeats just the tools that it says. */
export const slippedToolsFile =
  (path: string): Trial =>
  (random, note) => {
    const whole = fileOf(random).text
    const text = mutate(random, whole, YAML_SLIPS).toWellFormed()
    note.input(text)
    const tools = unlessRefused(
      () => readThrough(path, text),
      (message) => {
        match(message, /^TOOLS_FILE .*, line \d+/)
        for (const password of whole.match(PASSWORD) ?? [])
          ok(!message.includes(password), `it quotes a password: ${message}`)
      },
    )
    note.outcome(tools ? 'read' : 'refused')
    if (!tools) return
    const said = Object.entries<ToolEntry | null>(
      parse(text.replace(/^\ufeff/, '').replaceAll(/\r\n?/g, '\n'), { merge: true, stringKeys: true }),
    )
    deepStrictEqual(
      new Map(
        Array.from(tools, ([name, tool]) => [
          name,
          tool && [tool.url, tool.approvalTimeoutMs !== null, tool.idempotent],
        ]),
      ),
      new Map(
        said.map(([name, entry]) => [
          name.trim(),
          entry && [new URL(entry.url.trim()).href, !!entry.approval, !!entry.idempotent],
        ]),
      ),
    )
  }
