import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import { PERMISSIONS, type Role } from '../../server/permissions.ts'
import type { Me } from '../../server/schemas.ts'
import { session, signIn, signOut } from '../state/session.ts'
import { announce } from '../state/toast.ts'
import { request } from './client.ts'

export const MeContext = createContext<Me | undefined>(undefined)

export type Write = 'operate' | 'administer'

const NEEDS: Record<Write, string> = {
  operate: 'This takes an operator’s token, or API_TOKEN.',
  administer: 'Only API_TOKEN may discard or erase.',
}

/** Until the role is known, it may do nothing, and there is no refusal to tell of. */
export function usePermission(write: Write): { isAllowed: boolean; refusal?: string } {
  const me = useContext(MeContext)
  const roles: readonly Role[] = PERMISSIONS[write].roles
  if (!me || roles.includes(me.role)) return { isAllowed: me !== undefined }
  const limit = me.role === 'reader' ? 'Your token is read-only.' : 'You are an operator.'
  return { isAllowed: false, refusal: `${limit} ${NEEDS[write]}` }
}

/** Signs in only if the token opens the console, so that a bad one costs nobody the sign-in that they have. */
export async function tryToken(token: string): Promise<void> {
  await request('v1/me', { token })
  signIn(token)
}

export async function tryLinkedToken(token: string): Promise<void> {
  await tryToken(token).catch(({ message }: Error) => {
    if (session.value.token) announce({ tone: 'late', message: `The link’s token was not used. ${message}` })
    else signOut(message)
  })
}
