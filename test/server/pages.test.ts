// Not in the fast tier, as the console comes from the build.
import t from 'tap'
import { startInProcess } from '../fixtures/in-process.ts'
import { during } from '../fixtures/suites.ts'

t.test('the pages', async (t) => {
  const service = await during(t, startInProcess())
  const url = await service.listen()

  t.test('need no token', async (t) => {
    for (const path of ['/', '/docs'])
      t.match(await service.api.send('GET', path), {
        status: 200,
        headers: { 'content-security-policy': /default-src 'none'/ },
      })
  })

  t.test('the reference finds its files, with or without a closing slash', async (t) => {
    for (const path of ['/docs', '/docs/']) {
      const page = await fetch(url + path)
      const [, script] = /<script src="(.+?)"/.exec(await page.text())
      t.equal((await fetch(new URL(script, page.url))).status, 200, path)
    }
  })
})
