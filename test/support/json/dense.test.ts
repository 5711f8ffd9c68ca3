import t from 'tap'
import { Program } from '../../fixtures/program.ts'

t.test('dense values are compared and digested in a heap only a few times their size', async (t) => {
  const source = `
    import { digestOfJson, sameJson, sameJsonAsDoubles } from '../../../src/support/json/equality.ts'
    const rows = '17,'.repeat(2_000_000)
    const [a, b] = ['{"b":1,"a":[' + rows + '0]}', '{"a":[' + rows + '0.0],"b":1}']
    console.log(sameJson(a, b), sameJsonAsDoubles(a, b), digestOfJson(a) === digestOfJson(b))`
  const args = ['--max-old-space-size=48', '--eval', source]
  const program = new Program({ command: process.execPath, args, cwd: import.meta.dirname })
  await program.exited
  t.equal(program.stdout, 'true true true\n')
})
