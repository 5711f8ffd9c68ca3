import { adoptLinkedToken } from './session.ts'
import { Shared } from './shared.ts'

export type Query = Record<string, string | null | undefined>

export interface Route {
  path: string
  query: Query
}

function readRoute(): Route {
  adoptLinkedToken()
  const [path, ...query] = location.hash.slice(1).split('?')
  return { path: path || '/', query: Object.fromEntries(new URLSearchParams(query.join('?'))) }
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
  quarantine: '#/quarantine',
  calls: (filters: Query = {}): string => withQuery('#/calls', filters),
  call: (key: string): string => `#/calls/${key}`,
  conversation: (key: string): string => withQuery('#/conversation', { key }),
}

export function go(link: string): void {
  location.hash = link
}
