import { readFileSync } from 'node:fs'
import { isMap, isScalar, LineCounter, type Node, type Pair, parseDocument } from 'yaml'
import { messageOf, SetupError } from '../support/errors.ts'
import { explain } from '../support/schema/explain.ts'
import { refuse } from './parse-settings.ts'
import { duration, httpUrl, type Reader, toolName } from './readers.ts'
import type { Tool, ToolDefaults } from './tools.ts'
import { plainTool } from './tools.ts'
import { toolEntryCheck } from './tools-schema.ts'

const USUAL_APPROVAL_TIMEOUT = '4m'

function readField<Value>(name: string, read: Reader<Value>, text: string): Value {
  try {
    return read(text.trim())
  } catch (error) {
    throw new Error(`${name} ${messageOf(error)}`)
  }
}

function toolFrom(entry: unknown, defaults: ToolDefaults): Tool {
  if (!toolEntryCheck.Check(entry)) throw new Error(explain(toolEntryCheck, entry, 'it'))
  const { url, timeout, approval, approvalTimeout, show } = entry
  // Whoever sets one of these believes that the tool is held.
  if (approval === undefined && (approvalTimeout || show))
    throw new Error(`${show ? 'show' : 'approvalTimeout'} needs approval: true`)
  const plain = plainTool(readField('url', httpUrl, url), defaults)
  return {
    url: plain.url,
    idempotent: entry.idempotent ?? plain.idempotent,
    timeoutMs: timeout ? readField('timeout', duration(), timeout) : plain.timeoutMs,
    concurrency: entry.concurrency ?? plain.concurrency,
    approvalTimeoutMs: approval
      ? readField('approvalTimeout', duration(), approvalTimeout ?? USUAL_APPROVAL_TIMEOUT)
      : null,
    show: show ?? plain.show,
  }
}

/** After a slip, a URL can be taken for a name, an alias or a tag, which messages quote. */
function withoutUrls(message: string): string {
  return message.replaceAll(/(?<!\S)\S*(:\/\/|@)\S+/g, '<URL>')
}

function readToolsText(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)).replaceAll(/\r\n?/g, '\n')
  } catch (error) {
    throw new SetupError(`TOOLS_FILE cannot be read as UTF-8 text: ${messageOf(error)}`)
  }
}

/** Reads YAML, or JSON, which is YAML too. No message quotes a value, as a URL may hold a password. */
export function readToolsFile(path: string, defaults: ToolDefaults): Map<string, Tool | null> {
  const text = readToolsText(path)
  const lineCounter = new LineCounter()
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, stringKeys: true })
  const at = (offset = 0): string => `TOOLS_FILE ${path}, line ${lineCounter.linePos(offset).line}`
  const [error] = [...document.errors, ...document.warnings]
  // YAML takes it for an alias, and complains of whatever follows.
  const bareStar = error && /^ *\*.*:/m.exec(text)
  if (bareStar) throw new SetupError(`${at(bareStar.index)}: a name that begins with * needs quotes, as in "*":`)
  if (error) throw new SetupError(`${at(error.pos[0])}: ${withoutUrls(error.message)}`)
  if (!isMap(document.contents)) throw new SetupError(`${at()}: it must give each tool's name, with its url under it`)

  const tools = new Map<string, Tool | null>()
  const faultOf = ({ key, value }: Pair<Node, Node | null>): string[] => {
    const name = String(key).trim()
    if (name === '$schema') return []
    try {
      // A tool whose lines lost their indentation must not pass for one that is left to its client.
      if (!value || (isScalar(value) && (value.source === '' || value.value !== null)))
        throw new Error('give its url: on an indented line below, or write null')
      // It would match no call, and the tools that were meant could then run under *, with no approval.
      if (/[,|?\p{Cf}]/u.test(name)) throw new Error('name one tool, with no other pattern than * at its end')
      if (tools.has(name)) throw new Error('it is named twice')
      const entry: unknown = value.toJS(document)
      tools.set(readField('the name', toolName, name), entry === null ? null : toolFrom(entry, defaults))
      return []
    } catch (error) {
      return [`${at(key.range?.[0])}, ${withoutUrls(`${JSON.stringify(name)}: ${messageOf(error)}`)}`]
    }
  }
  refuse((document.contents.items as Pair<Node, Node | null>[]).flatMap(faultOf))
  return tools
}
