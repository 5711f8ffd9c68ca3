import type { VNode } from 'preact'
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks'
import type { Stats } from '../../calls/statistics/schemas.ts'
import type { ProblemReport } from '../../problems/schemas.ts'
import type { Me } from '../../server/schemas.ts'
import { MeContext } from '../api/access.ts'
import { followChanges } from '../api/changes.ts'
import { type Resource, useResource } from '../api/use-resource.ts'
import { ApprovalsPage } from '../pages/approvals/page.tsx'
import { CallPage } from '../pages/call/page.tsx'
import { CallsPage } from '../pages/calls/page.tsx'
import { ConversationPage } from '../pages/conversation/page.tsx'
import { OverviewPage } from '../pages/overview/page.tsx'
import { QuarantinePage } from '../pages/quarantine/page.tsx'
import { links, type Route } from '../state/route.ts'
import { visit } from '../state/visit.ts'
import { Empty } from '../ui/feedback.tsx'
import { Page } from '../ui/layout.tsx'
import { Notices } from './notices.tsx'
import { Sidebar } from './sidebar.tsx'

export function Shell({ current }: { current: Route }): VNode {
  const me = useResource<Me>('v1/me')
  const stats = useResource<Stats>('v1/stats', { isCostly: true })
  const report = useResource<ProblemReport>('v1/problems').data
  const main = useRef<HTMLElement>(null)

  useEffect(() => {
    const stop = new AbortController()
    followChanges(stop.signal)
    return () => stop.abort()
  }, [])

  // As after loading a page: the keyboard and the screen reader start from its top, or from where it was left.
  useLayoutEffect(() => {
    const { scrollY, focusedLink } = visit()
    const link = focusedLink && main.current?.querySelector<HTMLElement>(`a[href="${CSS.escape(focusedLink)}"]`)
    const isFiltering = document.activeElement?.closest('search')
    if (!isFiltering) (link || main.current)?.focus({ preventScroll: true })
    scrollTo(0, scrollY)
  }, [current])

  return (
    <MeContext value={me.data}>
      <div class="shell">
        <Sidebar path={current.path} stats={stats.data} report={report} />
        <main ref={main} tabIndex={-1}>
          {pageAt(current, stats, report)}
          <Notices />
        </main>
      </div>
    </MeContext>
  )
}

function pageAt({ path, query }: Route, stats: Resource<Stats>, report?: ProblemReport): VNode {
  const callKey = /^\/calls\/([^/]+)$/.exec(path)?.[1]
  if (callKey) return <CallPage key={callKey} callKey={callKey} />
  if (path === '/') return <OverviewPage stats={stats} report={report} />
  if (path === '/calls') return <CallsPage query={query} stats={stats.data} report={report} />
  if (path === '/conversation' && query.key) return <ConversationPage conversationKey={query.key} query={query} />
  if (path === '/approvals') return <ApprovalsPage query={query} stats={stats.data} />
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
