import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { startDemo } from '../simulator/demo/start-demo.ts'

const ANY_FREE_PORT = 0
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP']

/** Runs until it is told to stop. */
export async function demo({ port = ANY_FREE_PORT, json = false }: { port?: number; json?: boolean }): Promise<void> {
  // The listeners stay, because npm passes on a Ctrl-C that the terminal has sent to this process already.
  const stopped = new Promise((resolve) => {
    for (const signal of STOP_SIGNALS) process.on(signal, resolve)
  })
  const dataDir = mkdtempSync(join(tmpdir(), 'toolhook-demo-'))
  process.on('exit', () => rmSync(dataDir, { recursive: true, force: true }))

  await using running = await startDemo(port, dataDir)
  const { url, token } = running
  const link = `${url}/#token=${token}`
  console.log(json ? JSON.stringify({ link, url, token }) : welcome(link))
  await stopped
}

function welcome(link: string): string {
  return `toolhook is running, with a simulated platform and a sample tool handler. Open the console:

  ${link}

The traffic is made up, and nothing leaves this machine. Ctrl-C stops the demo and removes its data.`
}
