import { Counter, type Registry } from '@prometheus-io/client'

/** prom-client checks and hashes the labels at every increment. This counts by the last label, until a scrape. */
export class QuickCounter {
  readonly #series: { labels: Record<string, string>; counts: Map<string, number> }[] = []

  constructor(registry: Registry, name: string, help: string, labelNames: readonly string[]) {
    const lastLabel = labelNames.at(-1) as string
    const collect = (): void => {
      counter.reset()
      for (const { labels, counts } of this.#series)
        for (const [value, count] of counts) counter.inc({ ...labels, [lastLabel]: value }, count)
    }
    const counter = new Counter({ name: `toolhook_${name}_total`, help, labelNames, registers: [registry], collect })
  }

  /** Gives a function that counts under these labels. The `expected` values show as 0 until then. */
  counting(labels: Record<string, string>, expected: readonly string[]): (value: string) => void {
    const counts = new Map(expected.map((value) => [value, 0]))
    this.#series.push({ labels, counts })
    return (value) => counts.set(value, (counts.get(value) ?? 0) + 1)
  }
}
