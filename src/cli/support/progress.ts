import { MIB } from '../../support/units.ts'

const REDRAW_MS = 200

/** On a terminal, keeps a line up to date until it is disposed of. Quick work shows none. */
export function showProgress(describe: () => string): Disposable {
  const { stderr } = process
  const draw = (text: string): unknown => stderr.isTTY && stderr.write(`\r${text}\x1b[K`)
  const redrawing = setInterval(() => draw(describe()), REDRAW_MS).unref()
  return {
    [Symbol.dispose]() {
      clearInterval(redrawing)
      draw('')
    },
  }
}

/** Passes the bytes on, and on a terminal shows how far they have come. */
export async function* withProgress(
  chunks: AsyncIterable<Buffer>,
  doing: string,
  totalBytes?: number,
): AsyncIterable<Buffer> {
  let bytes = 0
  using _progress = showProgress(
    () =>
      `${doing}: ${(bytes / MIB).toFixed(1)} MiB${totalBytes ? `, ${Math.floor((100 * bytes) / totalBytes)}%` : ''}`,
  )
  for await (const chunk of chunks) {
    bytes += chunk.length
    yield chunk
  }
}
