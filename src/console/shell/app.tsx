import type { VNode } from 'preact'
import { session } from '../state/session.ts'
import { useShared } from '../state/shared.ts'
import { Shell } from './shell.tsx'
import { SignIn } from './sign-in.tsx'

export function App(): VNode {
  const { token, notice } = useShared(session)
  return token ? <Shell key={token} /> : <SignIn notice={notice} />
}
