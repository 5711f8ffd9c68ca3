import type { KeyObject } from 'node:crypto'
import { digest } from '../json/equality.ts'
import type { Answer, NoAnswer } from '../outgoing/answer.ts'
import type { HttpClient, Post } from '../outgoing/http-client.ts'
import { standardHeaders, standardKey } from './standard-webhooks.ts'

/** Posts with the headers of Standard Webhooks: signed, where there is an OUTBOUND_SECRET. */
export class SignedPoster {
  readonly #http: HttpClient
  readonly #keys: readonly KeyObject[]

  constructor(http: HttpClient, secrets: readonly string[]) {
    this.#http = http
    this.#keys = secrets.map(standardKey)
  }

  /** Every attempt of a job has the same `webhook-id`, so that the receiver can tell a repeat. */
  post(
    job: { readonly id: string; readonly payload: string },
    post: Omit<Post, 'headers'> & Partial<Post>,
  ): Promise<Answer | NoAnswer> {
    const id = `msg_${digest(job.id + job.payload)}`
    const signed = this.#keys.length > 0 ? standardHeaders(this.#keys, id, post.body) : { 'webhook-id': id }
    return this.#http.post({ ...post, headers: { ...post.headers, ...signed } })
  }
}
