import t from 'tap'
import { Program } from '../fixtures/program.ts'

t.test('the memory limit is that of the old space, where one is set', async (t) => {
  const module = new URL('../../dist/config/memory-limit.js', import.meta.url)
  const script = `import('${module}').then(({ memoryLimit }) => console.log(memoryLimit() / 2 ** 20))`
  async function limitUnder(NODE_OPTIONS: string, ...flags: string[]): Promise<number> {
    const args = [...flags, '--eval', script]
    const program = new Program({ command: process.execPath, args, cwd: '.', env: { NODE_OPTIONS } })
    await program.exited
    return Number(program.stdout)
  }

  t.equal(await limitUnder('--max-old-space-size=128'), 128)
  t.equal(await limitUnder('--max-old-space-size=128', '--max_old_space_size=200'), 200, 'the last flag wins')
  t.equal(await limitUnder('', '--max-heap-size=256'), 256)
})
