import type { VNode } from 'preact'
import { useContext } from 'preact/hooks'
import type { Stats } from '../../calls/statistics/schemas.ts'
import type { ProblemReport } from '../../problems/schemas.ts'
import { MeContext } from '../api/access.ts'
import { type Connection, connection } from '../api/changes.ts'
import { links } from '../state/route.ts'
import { signOut } from '../state/session.ts'
import { useShared } from '../state/shared.ts'
import { switchTheme } from '../state/theme.ts'
import { count } from '../text/format.ts'
import type { Term } from '../text/terms.ts'
import { Brand } from '../ui/brand.tsx'
import { Icon, type IconName } from '../ui/icon.tsx'
import { useOutage } from './notices.tsx'

interface Figures {
  stats?: Stats
  report?: ProblemReport
}

interface Section {
  label: string
  icon: IconName
  href: string
  paths: RegExp
  waiting?: (figures: Figures) => number | undefined
}

const SECTIONS: Section[] = [
  {
    label: 'Overview',
    icon: 'overview',
    href: links.overview,
    paths: /^\/$/,
    waiting: ({ report }) => report?.problems.length,
  },
  { label: 'Calls', icon: 'list', href: links.calls(), paths: /^\/(calls|conversation)/ },
  {
    label: 'Approvals',
    icon: 'person',
    href: links.approvals,
    paths: /^\/approvals/,
    waiting: ({ stats }) => stats?.approvals.live,
  },
  {
    label: 'Quarantine',
    icon: 'tray',
    href: links.quarantine,
    paths: /^\/quarantine/,
    waiting: ({ stats }) => stats?.quarantined,
  },
]

const CONNECTION_TERMS: Record<Connection, Term> = {
  connecting: { label: 'Connecting', tone: 'quiet' },
  live: { label: 'Live', tone: 'good' },
  offline: { label: 'Offline', tone: 'bad' },
}

export function Sidebar({ path, ...figures }: Figures & { path: string }): VNode {
  const me = useContext(MeContext)
  const stream = useShared(connection)
  const { label, tone } = CONNECTION_TERMS[useOutage() ? 'offline' : stream]
  return (
    <header class="sidebar">
      <div class="sidebar-head">
        <Brand href={links.overview} />
        <span class={`connection ${tone}`} role="status">
          {label}
        </span>
      </div>
      <nav class="sections" aria-label="Sections">
        {SECTIONS.map((section) => {
          const waiting = section.waiting?.(figures) ?? 0
          return (
            <a
              key={section.href}
              class="nav-item"
              href={section.href}
              aria-current={section.paths.test(path) && 'page'}
            >
              <Icon name={section.icon} />
              {section.label}
              {waiting > 0 && <span class="tally">{count(waiting)}</span>}
            </a>
          )
        })}
      </nav>
      <div class="utilities">
        {me && <p class="whoami muted">{me.role === 'reader' ? 'Read-only' : `Signed in as ${me.name}`}</p>}
        <a class="nav-item" href="docs">
          <Icon name="book" />
          <span>API reference</span>
        </a>
        <button type="button" class="nav-item" onClick={switchTheme}>
          <Icon name="contrast" />
          <span>Switch theme</span>
        </button>
        <button type="button" class="nav-item" onClick={() => signOut()}>
          <Icon name="leave" />
          <span>Sign out</span>
        </button>
      </div>
    </header>
  )
}
