import type { VNode } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import type { Stats } from '../../calls/statistics/schemas.ts'
import { followChanges } from '../api/changes.ts'
import { type Resource, useResource } from '../api/use-resource.ts'
import { ApprovalsPage } from '../pages/approvals.tsx'
import { CallPage } from '../pages/call/page.tsx'
import { CallsPage } from '../pages/calls/page.tsx'
import { ConversationPage } from '../pages/conversation/page.tsx'
import { OverviewPage } from '../pages/overview/page.tsx'
import { QuarantinePage } from '../pages/quarantine.tsx'
import { links, type Route, route } from '../state/route.ts'
import { useShared } from '../state/shared.ts'
import { Empty, Notice } from '../ui/feedback.tsx'
import { Page } from '../ui/layout.tsx'
import { Sidebar } from './sidebar.tsx'

export function Shell(): VNode {
  const current = useShared(route)
  const stats = useResource<Stats>('v1/stats')
  const main = useRef<HTMLElement>(null)

  useEffect(() => {
    const stop = new AbortController()
    followChanges(stop.signal)
    return () => stop.abort()
  }, [])

  // As after loading a page: the keyboard and the screen reader start from its top.
  useEffect(() => {
    main.current?.focus({ preventScroll: true })
    scrollTo(0, 0)
  }, [current.path, current.query.cursor])

  return (
    <div class="shell">
      <Sidebar path={current.path} stats={stats.data} />
      <main ref={main} tabIndex={-1}>
        {stats.data && stats.error && (
          <Notice tone="late">{stats.error.message} What you see may be out of date.</Notice>
        )}
        {pageAt(current, stats)}
      </main>
    </div>
  )
}

function pageAt({ path, query }: Route, stats: Resource<Stats>): VNode {
  const callKey = /^\/calls\/([^/]+)$/.exec(path)?.[1]
  if (callKey) return <CallPage key={callKey} callKey={callKey} />
  if (path === '/') return <OverviewPage stats={stats} />
  if (path === '/calls') return <CallsPage query={query} stats={stats.data} />
  if (path === '/conversation' && query.key) return <ConversationPage conversationKey={query.key} query={query} />
  if (path === '/approvals') return <ApprovalsPage query={query} />
  if (path === '/quarantine') return <QuarantinePage query={query} stats={stats.data} />
  return (
    <Page title="Not found">
      <div class="card">
        <Empty icon="search" title="There is no such page">
          Go to the <a href={links.overview}>overview</a>.
        </Empty>
      </div>
    </Page>
  )
}
