import type { VNode } from 'preact'
import { CopyButton } from './copy-button.tsx'

const WEBHOOK_URL = new URL('webhooks', location.href).href

export function FirstSteps(): VNode {
  return (
    <section class="card first-steps">
      <h2>No tool calls yet</h2>
      <p class="muted">They appear here as soon as the first event arrives.</p>
      <ol>
        <Step title="Point a subscription here" text={WEBHOOK_URL} what="the address">
          It must sign its deliveries with your WEBHOOK_SECRET.
        </Step>
        <Step title="Or send a sample event" text="toolhook send" what="the command">
          Run it where toolhook runs, so that it finds the same settings.
        </Step>
        <Step title="Or watch it work on simulated traffic" text="toolhook demo" what="the command">
          It starts a second toolhook, with throwaway data.
        </Step>
      </ol>
    </section>
  )
}

function Step({ title, text, what, children }: Record<'title' | 'text' | 'what' | 'children', string>): VNode {
  return (
    <li>
      <strong>{title}</strong>
      <p class="muted">{children}</p>
      <div class="command">
        <code>{text}</code>
        <CopyButton text={text} what={what} />
      </div>
    </li>
  )
}
