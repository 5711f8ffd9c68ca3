// A program of its own, so that reading does not delay the generator. It opens a stream at each URL among its
// arguments, prints "open" once it has them all, and from then on prints how many changes they have brought.
import { get, type IncomingMessage } from 'node:http'
import { AUTHORIZATION } from '../traffic/requests.ts'

const EVENT_START = Buffer.from('event: call.')
let changes = 0

function marksIn(bytes: Buffer): number {
  let count = 0
  for (let at = bytes.indexOf(EVENT_START); at >= 0; at = bytes.indexOf(EVENT_START, at + EVENT_START.length)) count++
  return count
}

/** It counts without parsing, because it shares the cores with the service. */
function countChanges(stream: IncomingMessage): void {
  const overlap = EVENT_START.length - 1
  let tail: Buffer = Buffer.alloc(0)
  stream.on('data', (chunk: Buffer) => {
    const seam = Buffer.concat([tail, chunk.subarray(0, overlap)])
    changes += marksIn(seam) + marksIn(chunk)
    tail = (chunk.length < overlap ? seam : chunk).subarray(-overlap)
  })
}

for (const url of process.argv.slice(2)) {
  const stream = await new Promise<IncomingMessage>((resolve) => get(url, { headers: AUTHORIZATION }, resolve))
  if (stream.statusCode !== 200) throw new Error(`${url} answered ${stream.statusCode}`)
  countChanges(stream)
}
console.log('open')
setInterval(() => console.log(changes), 200)
