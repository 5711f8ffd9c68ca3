import type { Metric, Registry } from '@prometheus-io/client'

interface Series {
  readonly labels: Record<string, string>
  /** For each bound, and last for all that exceeds them. */
  readonly counts: number[]
  sum: number
}

interface Sample {
  readonly metricName: string
  readonly labels: Record<string, string | number>
  readonly value: number
}

/** A histogram of seconds. That of prom-client checks and hashes the labels, and spells the bound, for every value. */
export class QuickHistogram {
  readonly #bounds: readonly number[]
  readonly #name: string
  readonly #series: Series[] = []

  constructor(registry: Registry, subject: string, help: string, bounds: readonly number[]) {
    this.#bounds = bounds
    this.#name = `toolhook_${subject}_seconds`
    const about = { name: this.#name, help, type: 'histogram' }
    const get = (): object => ({ ...about, values: this.#series.flatMap((series) => this.#samplesOf(series)) })
    registry.registerMetric({ ...about, get } as unknown as Metric)
  }

  /** Gives a function that takes times under these labels. */
  timing(labels: Record<string, string> = {}): (milliseconds: number) => void {
    const series = { labels, counts: [...this.#bounds, Number.POSITIVE_INFINITY].map(() => 0), sum: 0 }
    this.#series.push(series)
    return (milliseconds) => {
      const seconds = milliseconds / 1000
      let bucket = 0
      while (bucket < this.#bounds.length && seconds > (this.#bounds[bucket] as number)) bucket++
      series.counts[bucket] = (series.counts[bucket] as number) + 1
      series.sum += seconds
    }
  }

  #samplesOf({ labels, counts, sum }: Series): Sample[] {
    let total = 0
    const buckets = counts.map((count, n) => {
      total += count
      return { metricName: `${this.#name}_bucket`, labels: { le: this.#bounds[n] ?? '+Inf', ...labels }, value: total }
    })
    return [
      ...buckets,
      { metricName: `${this.#name}_sum`, labels, value: sum },
      { metricName: `${this.#name}_count`, labels, value: total },
    ]
  }
}
