const PART_LENGTH = 256 * 1024

/** The JSON of a list of deliveries, in parts. Escaped whole, one body could take twelve times its bytes. */
export function* listWithBodies(items: readonly { readonly body: string }[]): Iterable<string> {
  yield '['
  for (const [n, { body, ...others }] of items.entries()) {
    yield (n > 0 ? ',' : '') + JSON.stringify({ ...others, body: '' }).slice(0, -'"}'.length)
    for (let at = 0; at < body.length; at += PART_LENGTH)
      yield JSON.stringify(body.slice(at, at + PART_LENGTH)).slice(1, -1)
    yield '"}'
  }
  yield ']'
}
