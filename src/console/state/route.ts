import { Shared } from './shared.ts'
import { toast } from './toast.ts'
import { beginVisit } from './visit.ts'

export type Query = Record<string, string | null | undefined>

export interface Route {
  path: string
  query: Query
  /** From a link that ends in `#token=...`. It is taken out of the address bar. */
  linkedToken?: string | null
}

function takeLinkedToken(): string | null {
  if (!location.hash.startsWith('#token=')) return null
  // A plus sign in a token is itself, not a space.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token')
  history.replaceState(null, '', '#/')
  return token
}

function readRoute(): Route {
  const linkedToken = takeLinkedToken()
  const [given, ...query] = location.hash.slice(1).split('?')
  const path = given || '/'
  beginVisit(path)
  toast.set(null)
  return { path, query: Object.fromEntries(new URLSearchParams(query.join('?'))), linkedToken }
}

export const route = new Shared(readRoute())
addEventListener('hashchange', () => route.set(readRoute()))

/** Leaves out the empty values. */
export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]))
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path
}

export const links = {
  overview: '#/',
  approvals: '#/approvals',
  expiredApprovals: '#/approvals?overdue=true',
  quarantine: '#/quarantine',
  calls: (filters: Query = {}): string => withQuery('#/calls', filters),
  call: (key: string): string => `#/calls/${key}`,
  conversation: (key: string): string => withQuery('#/conversation', { key }),
}

export function go(link: string): void {
  location.hash = link
}
