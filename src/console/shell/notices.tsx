import type { VNode } from 'preact'
import { connection } from '../api/changes.ts'
import { staleness } from '../api/use-resource.ts'
import { useShared } from '../state/shared.ts'
import { toast } from '../state/toast.ts'
import { Notice } from '../ui/feedback.tsx'

/** Why what is on screen may be out of date, if it may. A service that hangs fails the stream well before a read. */
export function useOutage(): string | undefined {
  const [failure] = useShared(staleness)
  const isOffline = useShared(connection) === 'offline'
  return failure?.message ?? (isOffline ? 'Live updates have stopped.' : undefined)
}

/** They stay in sight however far the page is scrolled, and move nothing on it. */
export function Notices(): VNode {
  const outage = useOutage()
  const news = useShared(toast)
  return (
    <div class="notices" aria-live="polite">
      {news && (
        <Notice tone={news.tone} onClose={() => toast.set(null)}>
          {news.message}
        </Notice>
      )}
      {outage && (
        <Notice tone="late">
          <strong>What you see may be out of date.</strong> {outage}
        </Notice>
      )}
    </div>
  )
}
