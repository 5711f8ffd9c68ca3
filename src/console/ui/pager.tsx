import type { VNode } from 'preact'
import { route, withQuery } from '../state/route.ts'
import { useShared } from '../state/shared.ts'
import { Empty, type EmptyProps } from './feedback.tsx'
import { Icon } from './icon.tsx'

/** An empty page shows that the whole list is empty only if it is the list's one page. */
export function EmptyPage({ nextCursor, ...emptyList }: EmptyProps & { nextCursor: string | null }): VNode {
  const { query } = useShared(route)
  if (!query.cursor && !nextCursor) return <Empty {...emptyList} />
  return (
    <Empty icon={emptyList.icon} title="Nothing on this page">
      {nextCursor ? 'There may be more on the next page.' : 'The list ends before it.'}
    </Empty>
  )
}

/** The cursor lives in the address, so the browser's Back is the previous page. */
export function Pager({ nextCursor }: { nextCursor: string | null }): VNode | null {
  const { path, query } = useShared(route)
  if (!query.cursor && !nextCursor) return null
  const linkTo = (cursor: string | null): string => withQuery(`#${path}`, { ...query, cursor })
  return (
    <nav class="pager" aria-label="Pages">
      {query.cursor && (
        <a class="button" href={linkTo(null)}>
          First page
        </a>
      )}
      {nextCursor && (
        <a class="button" href={linkTo(nextCursor)}>
          Next page <Icon name="chevron" />
        </a>
      )}
    </nav>
  )
}
