import { totalmem } from 'node:os'
import t from 'tap'
import { Program } from '../fixtures/program.ts'

t.test('the memory limit is that of the old space, where one is set', async (t) => {
  const module = new URL('../../src/config/memory-limit.ts', import.meta.url)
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

  const percent = (share) =>
    Math.floor((Math.min(process.constrainedMemory() || totalmem(), totalmem()) * share) / 100 / 2 ** 20)
  t.equal(await limitUnder('--max-old-space-size-percentage="2.5"'), percent(2.5))
  t.equal(await limitUnder('', '--max-old-space-size-percentage', '5'), percent(5))
  t.equal(await limitUnder('--max-old-space-size-percentage=5', '--max-old-space-size=99'), percent(5), 'over a size')
})
