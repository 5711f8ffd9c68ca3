import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { startPeer } from '../fixtures/peer.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { runCli } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'

t.test('serve reads .env beneath the environment, and exits on a bad setting', async (t) => {
  const dir = scratchDir()
  writeFileSync(join(dir, '.env'), 'PORT=bad\r\nRETENTION=bad\r\nSTALL_AFTER=bad\r\n')
  const { code, stderr } = await runCli(['serve'], { PORT: '0', RETENTION: '' }, dir)
  t.equal(code, 1)
  t.match(stderr, /^RETENTION must be a duration.*\nSTALL_AFTER must be a duration.*\n$/)
})

t.test('none is generated on Redis or in production', async (t) => {
  const { host } = new URL((await during(t, startPeer())).url)
  t.match(await runCli(['serve'], { PORT: '0', REDIS_URL: `redis://${host}` }), {
    code: 1,
    stderr: /WEBHOOK_SECRET and API_TOKEN must be set/,
  })
  t.match(
    await runCli(['serve'], { ...CREDENTIALS, PORT: '0', API_TOKEN: '', NODE_ENV: 'production', DATA_DIR: 'data' }),
    {
      code: 1,
      stderr: /^API_TOKEN must be set, as NODE_ENV is production/,
    },
  )
})
