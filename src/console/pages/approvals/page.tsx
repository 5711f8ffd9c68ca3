import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Stats } from '../../../calls/statistics/schemas.ts'
import type { Call, Calls } from '../../api/types.ts'
import { joined, useResource } from '../../api/use-resource.ts'
import { links, type Query, withQuery } from '../../state/route.ts'
import { visit } from '../../state/visit.ts'
import { decisionDueOf, isHeld } from '../../text/explain.ts'
import { count } from '../../text/format.ts'
import { Loaded } from '../../ui/feedback.tsx'
import { Icon } from '../../ui/icon.tsx'
import { Page } from '../../ui/layout.tsx'
import { EmptyPage, Pager } from '../../ui/pager.tsx'
import { Approval } from './approval.tsx'

/** A page that is left open stops growing here, until it is tidied. */
const MOST_ROWS = 200

const dueAt = (call: Call): number => Date.parse(decisionDueOf(call) ?? '') || Number.MAX_SAFE_INTEGER

/** Every row keeps its place, even once it is settled, and new ones go last. So a click cannot land on another call. */
function useSteadyRows(name: string, listed: Call[] = []): [rows: Call[], tidy: () => void] {
  const [, setRendered] = useState({})
  const { answers } = visit()
  const rows = (answers.get(`rows of ${name}`) ?? new Map()) as Map<string, Call>
  answers.set(`rows of ${name}`, rows)
  for (const call of listed) if (rows.has(call.key) || rows.size < MOST_ROWS) rows.set(call.key, call)

  function tidy(): void {
    rows.clear()
    setRendered({})
  }

  return [[...rows.values()], tidy]
}

export function ApprovalsPage({ query: { overdue, cursor }, stats }: { query: Query; stats?: Stats }): VNode {
  const showsExpired = overdue === 'true'
  const path = withQuery('v1/approvals', { overdue: String(showsExpired), cursor })
  const page = useResource<Calls>(path)
  // A call that is held for longer than STALL_AFTER is overdue, yet can still be decided.
  const longHeld = useResource<Calls>(showsExpired || cursor ? null : 'v1/calls?execution=held&overdue=true&limit=200')
  const calls = joined(showsExpired || cursor ? [page] : [page, longHeld])
  const listed = calls.data?.filter((call) => !(showsExpired && isHeld(call))).sort((a, b) => dueAt(a) - dueAt(b))
  const [rows, tidy] = useSteadyRows(path, listed)
  const keys = new Set(listed?.map(({ key }) => key))
  const isTidy = rows.map(({ key }) => key).join() === [...keys].join()
  const nextCursor = page.data?.nextCursor ?? null

  return (
    <Page
      title="Approvals"
      subtitle={
        showsExpired
          ? 'Overdue, and their end has not arrived. Dismiss those whose end never will.'
          : 'Soonest deadline first. Rows hold still, so new ones appear last.'
      }
    >
      <div class="toolbar">
        <nav class="segments" aria-label="Views">
          <a href={links.approvals} aria-current={!showsExpired && 'page'}>
            Live <span>{stats && count(stats.approvals.live)}</span>
          </a>
          <a href={links.expiredApprovals} aria-current={showsExpired && 'page'}>
            Expired <span>{stats && count(stats.approvals.expired)}</span>
          </a>
        </nav>
        {!isTidy && (
          <button type="button" class="button" title="Clear those that are settled, and sort the rest" onClick={tidy}>
            <Icon name="again" /> Tidy up
          </button>
        )}
      </div>
      <Loaded from={calls}>
        {() => (
          <div class="stack approvals">
            {rows.length === 0 && <NoApprovals showsExpired={showsExpired} nextCursor={nextCursor} />}
            {rows.map((call) => (
              <Approval key={call.key} call={call} isListed={keys.has(call.key)} />
            ))}
            {rows.length === MOST_ROWS && !isTidy && (
              <p class="muted">The page is full. Tidy up to see new approvals.</p>
            )}
            {stats && !showsExpired && <LinkAdvice calls={listed ?? []} hasApprovalUrl={stats.hasApprovalUrl} />}
            <Pager nextCursor={nextCursor} />
          </div>
        )}
      </Loaded>
    </Page>
  )
}

function NoApprovals({ showsExpired, nextCursor }: { showsExpired: boolean; nextCursor: string | null }): VNode {
  return (
    <div class="card">
      {showsExpired ? (
        <EmptyPage nextCursor={nextCursor} icon="check" title="No approval has expired">
          One of the platform’s approvals comes here if it is overdue, and its end has not arrived.
        </EmptyPage>
      ) : (
        <EmptyPage nextCursor={nextCursor} icon="check" title="Nothing awaits approval">
          A call that needs a person’s decision appears here, and goes to <code>NOTIFY_URL</code> if that is set.
        </EmptyPage>
      )}
    </div>
  )
}

function LinkAdvice({ calls, hasApprovalUrl }: { calls: Call[]; hasApprovalUrl: boolean }): VNode | null {
  if (calls.every((call) => isHeld(call) || call.approvalUrl)) return null
  return hasApprovalUrl ? (
    <p class="muted">A call has no Review button if it lacks a value that its link needs.</p>
  ) : (
    <p class="muted">
      Set <code>APPROVAL_URL</code> to link each of the platform’s approvals to the page where you decide it.
    </p>
  )
}
