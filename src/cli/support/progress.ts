import { MIB } from '../../support/units.ts'

const REDRAW_MS = 200

/** Passes the bytes on, and on a terminal shows how far they have come. */
export async function* withProgress(
  chunks: AsyncIterable<Buffer>,
  doing: string,
  totalBytes?: number,
): AsyncIterable<Buffer> {
  const { stderr } = process
  const draw = (text: string): unknown => stderr.isTTY && stderr.write(`\r${text}\x1b[K`)
  let bytes = 0
  using _redrawing = setInterval(() => {
    draw(`${doing}: ${(bytes / MIB).toFixed(1)} MiB${totalBytes ? `, ${Math.floor((100 * bytes) / totalBytes)}%` : ''}`)
  }, REDRAW_MS).unref()
  try {
    for await (const chunk of chunks) {
      bytes += chunk.length
      yield chunk
    }
  } finally {
    draw('')
  }
}
