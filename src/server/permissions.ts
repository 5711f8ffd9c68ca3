/** `platform` holds UPSTREAM_API_KEY, and `callback` the token of one call. */
export type Role = 'admin' | 'operator' | 'reader' | 'metrics' | 'platform' | 'callback'

/** Who may do what. Every route behind a token needs one of these. */
export const PERMISSIONS = {
  metrics: { to: 'read metrics', roles: ['admin', 'operator', 'reader', 'metrics'] },
  read: { to: 'read', roles: ['admin', 'operator', 'reader'] },
  operate: { to: 'decide, retry, dismiss or replay', roles: ['admin', 'operator'] },
  administer: { to: 'discard, erase or back up', roles: ['admin'] },
  submit: { to: 'submit results', roles: ['admin', 'platform'] },
  answer: { to: "give this call's result", roles: ['admin', 'callback'] },
  passOn: { to: "act as the platform's key", roles: ['platform'] },
} as const satisfies Record<string, { to: string; roles: readonly Role[] }>
export type Permission = keyof typeof PERMISSIONS
