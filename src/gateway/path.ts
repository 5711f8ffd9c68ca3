export const PASSED_ON_PREFIX = '/api/v1/'

/**
 * The path of a request's target as the platform may come to read it: decoded, and without dots or empty segments.
 * Undefined if it leaves /api/v1/ at any point. Some servers drop what follows a `;` or a `#` in a segment.
 */
export function resolvedPath(target: string): string | undefined {
  const [path = ''] = target.split('?', 1)
  const decoded = path
    .replaceAll(/%[\da-f]{2}/gi, (escaped) => String.fromCharCode(Number.parseInt(escaped.slice(1), 16)))
    .replaceAll('\\', '/')
  if (!decoded.startsWith(PASSED_ON_PREFIX)) return undefined
  const segments: string[] = []
  for (const written of decoded.slice(PASSED_ON_PREFIX.length).split('/')) {
    const [segment] = written.split(/[;#]/, 1)
    if (segment === '..' && segments.pop() === undefined) return undefined
    if (segment && segment !== '.' && segment !== '..') segments.push(segment)
  }
  return PASSED_ON_PREFIX + segments.join('/')
}
