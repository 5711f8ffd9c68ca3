import type { FastifyRequest } from 'fastify'
import { ApiError } from '../support/errors.ts'
import type { Place, Room } from './room.ts'

const NO_BYTES = Buffer.alloc(0)

export function bodyTooLarge(maxBytes: number): ApiError {
  return new ApiError('body_too_large', `the body is larger than MAX_BODY_BYTES, ${maxBytes} bytes`)
}

/**
 * Room is taken as bytes arrive, so that a sender cannot reserve it by declaring a length. They go into one buffer,
 * since a list of chunks of one byte would take a hundred times their size.
 */
export function readBody(
  request: FastifyRequest,
  room: Room,
  place: Place,
  maxBytes: number,
  done: (refusal: ApiError | null, body?: Buffer) => void,
): void {
  const { raw } = request
  const declaredBytes = Number(raw.headers['content-length'] ?? 0)
  let buffer: Buffer = NO_BYTES
  let length = 0

  const add = (chunk: Buffer): void => {
    const needed = length + chunk.length
    if (needed > maxBytes) return void finish(bodyTooLarge(maxBytes))
    room.noteProgress(place, chunk.length)
    if (place.upload) request.lastByteAt = performance.now()
    const capacity =
      needed <= buffer.length ? buffer.length : Math.max(needed, Math.min(2 * length, declaredBytes || maxBytes))
    const refusal = room.hold(place, capacity - buffer.length)
    if (refusal) return void finish(refusal)
    if (length === 0) buffer = chunk
    else if (capacity > buffer.length) buffer = Buffer.concat([buffer.subarray(0, length), chunk], capacity)
    else chunk.copy(buffer, length)
    length = needed
  }
  const breakOff = (): void => finish(new ApiError('invalid_request', 'the connection closed before the body ended'))
  const end = (): void => finish(null)
  // What follows a refusal is read and dropped, or a sender that is still writing would never get to its answer.
  const finish = (refusal: ApiError | null): void => {
    raw.off('data', add).off('end', end).off('error', breakOff)
    room.endUpload(place)
    if (refusal) done(refusal)
    else done(null, length === buffer.length ? buffer : buffer.subarray(0, length))
  }

  if (raw.destroyed) return void breakOff()
  if (!raw.complete) room.beginUpload(place, declaredBytes, finish)
  raw.on('data', add).on('end', end).on('error', breakOff)
}
