import type { Tone } from '../text/terms.ts'
import { Shared } from './shared.ts'

export interface Toast {
  tone: Tone
  message: string
}

const GOOD_NEWS_MS = 6000

/** What the last action came to. It goes with the next action or page, and by itself if it is good news. */
export const toast = new Shared<Toast | null>(null)

export function announce(news: Toast): void {
  toast.set(news)
  if (news.tone === 'good') setTimeout(() => toast.value === news && toast.set(null), GOOD_NEWS_MS)
}
