import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { tryLinkedToken } from '../api/access.ts'
import { type Route, route } from '../state/route.ts'
import { session } from '../state/session.ts'
import { useShared } from '../state/shared.ts'
import { Shell } from './shell.tsx'
import { SignIn } from './sign-in.tsx'

export function App(): VNode | null {
  const { token, notice } = useShared(session)
  const current = useShared(route)
  const [tried, setTried] = useState<Route>()

  useEffect(() => {
    if (current.linkedToken) tryLinkedToken(current.linkedToken).then(() => setTried(current))
  }, [current])

  if (token) return <Shell key={token} current={current} />
  return current.linkedToken && tried !== current ? null : <SignIn notice={notice} />
}
