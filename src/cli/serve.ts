import { setFlagsFromString } from 'node:v8'
import { doubtsAbout } from '../config/doubts.ts'
import { loadEnvironment } from '../config/env-file.ts'
import { parseSettings, requireNamedStore } from '../config/parse-settings.ts'
import { startService } from '../service.ts'
import { traceSettings } from '../telemetry/trace-settings.ts'

export async function serve(): Promise<void> {
  // Requests that wait for one commit outlive a collection together. V8 takes that for long life, and would from then
  // on put their short-lived objects in the old space, which costs a fifth of the throughput.
  setFlagsFromString('--no-allocation-site-pretenuring')
  const environment = loadEnvironment()
  const settings = parseSettings(environment)
  requireNamedStore(settings, environment)
  const stopRequested = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve))
  const service = await startService(settings, traceSettings(environment), doubtsAbout(settings, environment))
  try {
    await Promise.race([service.ready.then(() => stopRequested), stopRequested])
  } finally {
    await service.close()
  }
}
