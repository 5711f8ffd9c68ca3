import { execFile } from 'node:child_process'
import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import type { Post } from '../traffic/requests.ts'

export const CONNECTIONS = 64

/** In memory, so that writing it does not compete with a store for the disk. */
const REQUESTS_FILE = `/dev/shm/toolhook-bench-${process.pid}`
const SCRIPT = fileURLToPath(new URL('replay.lua', import.meta.url))
const SECONDS_FOR_LAST_ANSWERS = 60
const WRITE_SIZE = 64 * 1024

/** Times are seconds on the monotonic clock that all processes share. */
export interface Burst {
  sent: number
  startedAt: number
  endedAt: number
}

interface Summary extends Burst {
  answered: number
  refused: number
  broken: number
}

process.on('exit', () => rmSync(REQUESTS_FILE, { force: true }))

function framed({ path, headers, body }: Post): string {
  let head = `POST ${path} HTTP/1.1\r\nhost: 127.0.0.1\r\n`
  for (const name in headers) head += `${name}: ${headers[name]}\r\n`
  const bodyBytes = Buffer.byteLength(body)
  head += `content-length: ${bodyBytes}\r\n\r\n`
  return String(head.length + bodyBytes).padStart(10, '0') + head + body
}

/** Signs the requests for the next `replay` ahead of it, so that the generator has only to send them. */
export function prepare(count: number, post: (index: number) => Post): void {
  const file = openSync(REQUESTS_FILE, 'w')
  let pending = ''
  for (let index = 0; index < count; index++) {
    pending += framed(post(index))
    if (pending.length < WRITE_SIZE && index < count - 1) continue
    writeFileSync(file, pending)
    pending = ''
  }
  closeSync(file)
}

/** Sends the prepared requests in order, for at most `seconds`. It fails unless each one that it sent succeeded. */
export async function replay(url: string, seconds: number): Promise<Burst> {
  const limit = `${Math.ceil(seconds) + SECONDS_FOR_LAST_ANSWERS}s`
  const flags = ['--threads=1', `--connections=${CONNECTIONS}`, `--duration=${limit}`, `--script=${SCRIPT}`]
  const scriptArguments = [REQUESTS_FILE, String(CONNECTIONS), String(seconds)]
  const { stdout } = await promisify(execFile)('wrk', [...flags, url, '--', ...scriptArguments])

  const { answered, refused, broken, ...burst }: Summary = JSON.parse(stdout.slice(stdout.lastIndexOf('{')))
  if (answered !== burst.sent || refused > 0 || broken > 0) {
    throw new Error(`Of ${burst.sent} requests, ${answered} were answered, ${refused} refused and ${broken} cut off`)
  }
  return burst
}
