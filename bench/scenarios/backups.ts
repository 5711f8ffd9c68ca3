import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { CallView } from '../../src/calls/schemas.ts'
import { scratchDir } from '../../test/fixtures/scratch-dir.ts'
import { sameItems } from '../checks/same.ts'
import { onEachFilled, SMALL } from '../fixtures/filled-stores.ts'
import { timeCommand } from '../lab/command.ts'
import type { Server } from '../lab/server.ts'
import { getJsonLines } from '../load/client.ts'
import { note, pace, quantity } from '../report/figures.ts'
import type { Scenario } from './scenario.ts'

const exportOf = ({ url }: Server): AsyncIterable<CallView> => getJsonLines(`${url}/v1/export`)

export const backups: Scenario = {
  summary: `toolhook backup of a running service with ${quantity(SMALL)} calls, and toolhook restore`,

  run: (lab) =>
    onEachFilled(lab, SMALL, async ({ store, server, calls }) => {
      const file = join(scratchDir(), 'toolhook.backup')
      const backup = await timeCommand(server, 'backup', file)
      // A start gives it an empty store, and the settings that name it.
      const restored = await lab.toolhook(store)
      await restored.stop()
      const restore = await timeCommand(restored, 'restore', file)
      restored.respawn()
      await restored.untilReady()
      const original = await Array.fromAsync(exportOf(server))
      return [
        note(`${server.name}: a backup of ${quantity(statSync(file).size / 1e6, 'MB')}`, pace(calls, backup)),
        note(`${server.name}: its restore`, pace(calls, restore)),
        await sameItems(`${server.name}: calls restored, with their events`, original, exportOf(restored)),
      ]
    }),
}
