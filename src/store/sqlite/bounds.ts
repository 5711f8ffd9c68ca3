import type { Range } from '../contract.ts'

/** Members are printable ASCII, so this sorts after each of them. */
export const AFTER_ALL = '\x7f'

/** Both are exclusive. */
export function boundsOf({ descending, after, until }: Range): [low: string, high: string] {
  return descending ? [until ?? '', after ?? AFTER_ALL] : [after ?? '', until ?? AFTER_ALL]
}
