import type { VNode } from 'preact'
import { Brand } from '../ui/brand.tsx'
import { EndpointView, Method } from './endpoint-view.tsx'
import { type Description, endpointsByTag } from './openapi.ts'
import { Prose } from './prose.tsx'

export function Reference({ description }: { description: Description }): VNode {
  const groups = endpointsByTag(description)
  return (
    <div class="reference">
      <header>
        <Brand href="./" />
        <span class="actions">
          <a href="openapi.json">openapi.json</a>
          <a href="./">Console</a>
        </span>
      </header>
      <nav aria-label="Endpoints">
        {groups.map(([tag, endpoints]) => (
          <section key={tag}>
            <h2>{tag}</h2>
            {endpoints.map(({ id, method, path, summary }) => (
              <a key={id} class="nav-item" href={`#${id}`} title={summary}>
                <Method method={method} />
                <code>{path}</code>
              </a>
            ))}
          </section>
        ))}
      </nav>
      <main>
        <div class="introduction">
          <h1>API reference</h1>
          <p class="muted">Version {description.info.version}</p>
          <Prose text={description.info.description} />
          <Prose text="Routes marked Token need `Authorization: Bearer <token>` or `X-API-Key: <token>`." />
        </div>
        {groups.map(([tag, endpoints]) => (
          <section key={tag}>
            <h2>{tag}</h2>
            {endpoints.map((endpoint) => (
              <EndpointView key={endpoint.id} endpoint={endpoint} />
            ))}
          </section>
        ))}
      </main>
    </div>
  )
}
