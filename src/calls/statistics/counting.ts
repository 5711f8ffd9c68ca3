export const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0)

export function countEach<Name extends string>(
  names: readonly Name[],
  count: (name: Name) => number | undefined,
): Record<Name, number> {
  return Object.fromEntries(names.map((name) => [name, count(name) ?? 0])) as Record<Name, number>
}
