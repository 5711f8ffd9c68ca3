import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { tryToken } from '../api/access.ts'
import { links } from '../state/route.ts'
import { Brand } from '../ui/brand.tsx'
import { Notice } from '../ui/feedback.tsx'

export function SignIn({ notice }: { notice?: string }): VNode {
  const [problem, setProblem] = useState(notice)
  const input = useRef<HTMLInputElement>(null)

  useEffect(() => {
    document.title = 'Sign in · toolhook'
    input.current?.focus()
  }, [])

  async function submit(event: Event): Promise<void> {
    event.preventDefault()
    const token = input.current?.value.trim() ?? ''
    await tryToken(token).catch((error: Error) => setProblem(error.message))
  }

  return (
    <main class="sign-in">
      <Brand href={links.overview} />
      <form class="card" onSubmit={submit}>
        <h1>Sign in</h1>
        <p class="muted">See what your agents are waiting for, and why a tool failed.</p>
        <label for="token">API token</label>
        <input id="token" ref={input} type="password" autocomplete="current-password" required />
        {problem && <Notice tone="bad">{problem}</Notice>}
        <button type="submit" class="button primary">
          Sign in
        </button>
      </form>
      <p class="muted">
        Use your own of <code>OPERATOR_TOKENS</code>, or <code>API_TOKEN</code>, or <code>API_READ_TOKEN</code> to look
        without changing anything. If you set none, toolhook made one, and its log names the file.
      </p>
    </main>
  )
}
