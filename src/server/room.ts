import type { IncomingMessage } from 'node:http'
import { ApiError } from '../support/errors.ts'
import { SECOND } from '../support/units.ts'
import { TICK_MS, Watchlist } from './watchlist.ts'

export interface RoomLimits {
  readonly maxRequests: number
  readonly maxBytes: number
  readonly requestTimeoutMs: number
}

/** What one request holds in its room. */
export interface Place {
  bytes: number
  hasLeft: boolean
  upload: Upload | undefined
}

/** A body that is still arriving. Nothing vouches for it yet, so it may have to make way. */
interface Upload {
  readonly place: Place
  readonly declaredBytes: number
  readonly refuse: (refusal: ApiError) => void
  receivedBytes: number
  /** Each tick adds to it, and each byte takes from it. */
  lagMs: number
}

const HEADER_OVERHEAD_BYTES = 32
const SMALL_REQUEST_BYTES = 32 * 1024
/** Small requests may go this far past the limit, so that large ones cannot shut them out. */
const SMALL_REQUESTS_ALLOWANCE = 1.5
const STALLED_LAG_MS = SECOND
const SLOWEST_BYTES_PER_MS = 1

const outOfBytes = (): ApiError => new ApiError('overloaded', 'too many large requests are in flight')

/** Bounds the requests of one kind that are in flight, by their number and by their bytes. */
export class Room {
  readonly #limits: RoomLimits
  readonly #stalled = new Set<Upload>()
  readonly #uploads = new Watchlist<Upload>((upload) => this.#addLag(upload, TICK_MS))
  requests = 0
  #bytes = 0

  constructor(limits: RoomLimits) {
    this.#limits = limits
  }

  enter({ rawHeaders, url = '' }: IncomingMessage): Place | ApiError {
    const { maxRequests } = this.#limits
    if (this.requests >= maxRequests && !this.#evictStalled())
      return new ApiError(
        'overloaded',
        `${maxRequests} such requests are in flight, the most that MAX_IN_FLIGHT and the memory allow`,
      )
    let bytes = url.length
    for (const text of rawHeaders) bytes += text.length + HEADER_OVERHEAD_BYTES
    const place = { bytes: 0, hasLeft: false, upload: undefined }
    const refusal = this.hold(place, bytes)
    if (!refusal) this.requests++
    return refusal ?? place
  }

  /** Stalled uploads make way, and then those that began after this one, so that the first to come always finishes. */
  hold(place: Place, bytes: number): ApiError | undefined {
    const isSmall = place.bytes + bytes <= SMALL_REQUEST_BYTES
    const limit = this.#limits.maxBytes * (isSmall ? SMALL_REQUESTS_ALLOWANCE : 1)
    while (this.#bytes + bytes > limit && !place.hasLeft)
      if (!this.#evictStalled() && !this.#evictLaterThan(place.upload)) return outOfBytes()
    if (place.hasLeft) return outOfBytes()
    this.#bytes += bytes
    place.bytes += bytes
    return undefined
  }

  leave(place: Place): void {
    if (place.hasLeft) return
    place.hasLeft = true
    this.requests--
    this.#bytes -= place.bytes
    this.endUpload(place)
  }

  beginUpload(place: Place, declaredBytes: number, refuse: (refusal: ApiError) => void): void {
    place.upload = { place, declaredBytes, refuse, receivedBytes: 0, lagMs: 0 }
    this.#uploads.add(place.upload)
  }

  /** A sender keeps up at the pace that would bring its whole body within REQUEST_TIMEOUT. */
  noteProgress({ upload }: Place, bytes: number): void {
    if (!upload) return
    upload.receivedBytes += bytes
    const pace = Math.max(upload.declaredBytes, upload.receivedBytes) / this.#limits.requestTimeoutMs
    this.#addLag(upload, -bytes / Math.max(pace, SLOWEST_BYTES_PER_MS))
  }

  endUpload(place: Place): void {
    if (!place.upload) return
    this.#uploads.delete(place.upload)
    this.#stalled.delete(place.upload)
    place.upload = undefined
  }

  #addLag(upload: Upload, milliseconds: number): void {
    upload.lagMs = Math.max(upload.lagMs + milliseconds, 0)
    if (upload.lagMs >= STALLED_LAG_MS) this.#stalled.add(upload)
    else this.#stalled.delete(upload)
  }

  #evictStalled(): boolean {
    const [stalled] = this.#stalled
    if (stalled) this.#evict(stalled, new ApiError('overloaded', 'this request stalled while others needed its room'))
    return stalled !== undefined
  }

  #evictLaterThan(upload: Upload | undefined): boolean {
    const later = upload ? [...this.#uploads] : []
    const latest = later.findLast((each) => each === upload || each.place.bytes > SMALL_REQUEST_BYTES)
    if (!latest || latest === upload) return false
    this.#evict(latest, outOfBytes())
    return true
  }

  #evict({ place, refuse }: Upload, refusal: ApiError): void {
    this.leave(place)
    refuse(refusal)
  }
}
