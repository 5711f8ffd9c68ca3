import type { KeyObject } from 'node:crypto'
import { digest } from '../support/json/equality.ts'
import type { Answer, NoAnswer, Post, Poster } from '../support/outgoing/post.ts'
import { standardHeaders, standardKey } from '../support/signing/standard-webhooks.ts'
import type { Job } from './job.ts'

/** Posts on behalf of a job, signed as Standard Webhooks where there is an OUTBOUND_SECRET. */
export class SignedPoster {
  readonly #poster: Poster
  readonly #keys: readonly KeyObject[]

  constructor(poster: Poster, secrets: readonly string[]) {
    this.#poster = poster
    this.#keys = secrets.map(standardKey)
  }

  /** Every attempt of a job has the same `webhook-id`, so that the receiver can tell a repeat. */
  post(job: Job, post: Omit<Post, 'headers'>): Promise<Answer | NoAnswer> {
    const id = `msg_${digest(job.id + job.payload)}`
    const headers = this.#keys.length > 0 ? standardHeaders(this.#keys, id, post.body) : { 'webhook-id': id }
    return this.#poster.post({ ...post, headers })
  }
}
