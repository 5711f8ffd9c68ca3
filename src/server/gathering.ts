// Requests that are handled together run the same code back to back, with warm caches, instead of between system
// calls. Under load that saves about a tenth of their time, and alone a request loses microseconds.

const gathered: (() => void)[] = []

function release(): void {
  for (const proceed of gathered.splice(0)) proceed()
}

/** Calls `proceed` once every socket that is ready has been read. */
export function afterGathering(proceed: () => void): void {
  if (gathered.push(proceed) === 1) setImmediate(release)
}
