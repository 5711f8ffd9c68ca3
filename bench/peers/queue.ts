import { type Job, Queue, Worker } from 'bullmq'
import { Redis } from 'ioredis'

/** The jobs mostly wait, so many run at once: more than there are senders. Half or twice as many are no faster. */
const CONCURRENCY = 100

/** Auto-pipelining saves about an eighth of the CPU. */
export function connect(): Redis {
  return new Redis(String(process.env.REDIS_URL), { maxRetriesPerRequest: null, enableAutoPipelining: true })
}

/** A queue with retries, and its worker in the same process. */
export async function workedQueue(name: string, work: (job: Job<string>) => Promise<void>): Promise<Queue<string>> {
  const queue = new Queue<string>(name, {
    connection: connect(),
    defaultJobOptions: { attempts: 10, backoff: { type: 'exponential', delay: 250 }, removeOnComplete: true },
  })
  const worker = new Worker<string>(name, work, { connection: connect(), concurrency: CONCURRENCY })
  await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()])
  return queue
}
