import type { Random } from '../chaos/random.ts'

export function several<Item>(random: Random, least: number, most: number, make: (n: number) => Item): Item[] {
  return Array.from({ length: random.between(least, most) }, (_, n) => make(n))
}

export function textOf(random: Random, pieces: string | readonly string[], least: number, most: number): string {
  const choices = [...pieces]
  return several(random, least, most, () => random.pick(choices)).join('')
}

export function inAnyCase(random: Random, text: string): string {
  return Array.from(text, (letter) => (random.happens(0.3) ? letter.toUpperCase() : letter)).join('')
}

/** A few slips: one of `pieces` put in, a stretch lost, a stretch repeated elsewhere, or the end cut off. */
export function mutate(random: Random, text: string, pieces: readonly string[]): string {
  let result = text
  for (let slips = random.pick([1, 1, 1, 2, 4]); slips > 0; slips--) {
    const [at, from] = [random.between(0, result.length), random.between(0, result.length)]
    const added = random.pick([
      '',
      random.pick(pieces),
      random.pick(pieces),
      result.slice(from, from + random.between(1, 40)),
    ])
    const lost = random.happens(0.03) ? result.length : random.pick([0, 0, 1, 1, random.between(2, 12)])
    result = result.slice(0, at) + added + result.slice(at + lost)
  }
  return result
}

/** The same slips, or what a disk does: a bit that flips, or a stretch of zeros. */
export function damage(random: Random, bytes: Buffer, pieces: readonly string[]): Buffer {
  if (random.happens(0.6)) return Buffer.from(mutate(random, bytes.toString('latin1'), pieces), 'latin1')
  const [copy, at] = [Buffer.from(bytes), random.between(0, bytes.length - 1)]
  if (random.happens(0.3)) return copy.fill(0, at, Math.min(at + random.between(1, 512), bytes.length))
  return copy.fill((bytes[at] as number) ^ (1 << random.between(0, 7)), at, at + 1)
}
