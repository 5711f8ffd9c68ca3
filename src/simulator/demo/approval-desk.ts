import type { ReceivedRequest, Reply } from '../loopback-server.ts'

export type Decision = 'approve' | 'deny'

const CHOICE = `<p>The agent wants to issue a refund.</p>
<form method="post">
<button name="decision" value="approve">Approve</button> <button name="decision" value="deny">Deny</button>
</form>`

/** Stands in for a team's own approval page, to which APPROVAL_URL links. It decides the platform's own approvals. */
export class ApprovalDesk {
  readonly #waiting = new Map<string, (decision: Decision) => void>()

  awaitDecision(conversationKey: string): Promise<Decision> {
    return new Promise((resolve) => this.#waiting.set(`/${conversationKey}`, resolve))
  }

  withdraw(conversationKey: string): void {
    this.#waiting.delete(`/${conversationKey}`)
  }

  respond({ method, path, text }: ReceivedRequest): Reply {
    const decide = this.#waiting.get(path)
    if (!decide) return page(404, '<p>Nothing in this conversation awaits a decision.</p>')
    if (method !== 'POST') return page(200, CHOICE)
    decide(new URLSearchParams(text).get('decision') === 'approve' ? 'approve' : 'deny')
    return page(200, '<p>Done. Go back to the console to see the call end.</p>')
  }
}

function page(status: number, content: string): Reply {
  const body = `<!doctype html><html lang="en"><title>Sample approval page</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font: 1rem/1.5 system-ui; max-width: 32rem; margin: 4rem auto; padding: 0 1rem">
<h1>Sample approval page</h1><p>In production, APPROVAL_URL points at a page of your own.</p>${content}`
  return { status, headers: { 'content-type': 'text/html; charset=utf-8' }, body }
}
