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

/** Signs in from a link that ends in `#token=...`, and takes the token out of the address bar. */
export function adoptLinkedToken(): void {
  // A plus sign in a token is itself, not a space.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token')
  if (!location.hash.startsWith('#token=') || !token) return
  history.replaceState(null, '', '#/')
  signIn(token)
}
