// SQLite's thread. It answers the main thread's requests one at a time, in order.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import { messageOf, SetupError } from '../../support/errors.ts'
import { isDamage } from './connection.ts'
import { DATABASE_FILE, damaged } from './directory.ts'
import { Engine } from './engine.ts'
import type { ThreadFailure, ThreadOptions, ThreadReply, ThreadRequest } from './messages.ts'

const options: ThreadOptions = workerData
const port = parentPort as MessagePort
let engine: Engine | undefined

function failureOf(error: unknown): ThreadFailure {
  if (error instanceof SetupError) return { kind: 'setup', message: error.message }
  if (isDamage(error)) return { kind: 'setup', message: damaged(DATABASE_FILE, messageOf(error)).message }
  if (error instanceof Error && 'code' in error) return { kind: 'store', message: error.message }
  return { kind: 'fault', message: String((error as Error).stack) }
}

function answer([number, method, args]: ThreadRequest): ThreadReply {
  try {
    engine ??= new Engine(options)
    return [number, Reflect.apply(engine[method as keyof Engine], engine, args)]
  } catch (error) {
    return [number, undefined, failureOf(error)]
  }
}

port.on('message', (request: ThreadRequest) => port.postMessage(answer(request)))
