import { Shared } from './shared.ts'

export interface Session {
  token: string | null
  /** Why the token went, when it was not the user's choice. */
  notice?: string
}

// Deployments behind different path prefixes share an origin, but not a token.
const STORAGE_KEY = `toolhook.token:${new URL('.', location.href).pathname}`

export const session = new Shared<Session>({ token: localStorage.getItem(STORAGE_KEY) })

export function signIn(token: string): void {
  localStorage.setItem(STORAGE_KEY, token)
  session.set({ token })
}

export function signOut(notice?: string): void {
  localStorage.removeItem(STORAGE_KEY)
  session.set({ token: null, notice })
}

function followOtherTabs(): void {
  const token = localStorage.getItem(STORAGE_KEY)
  if (token !== session.value.token) session.set({ token })
}

addEventListener('storage', followOtherTabs)
// A page that Back brings out of the browser's cache has missed the event.
addEventListener('pageshow', followOtherTabs)
