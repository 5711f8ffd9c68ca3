import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { readEnvFile } from '../../src/config/env-file.ts'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during } from '../fixtures/suites.ts'

function reading(content: string | Buffer) {
  const file = join(scratchDir(), '.env')
  writeFileSync(file, content)
  return () => readEnvFile(file)
}

t.test('.env reads the same however it was saved', async (t) => {
  const forms = {
    plain: 'PORT=9000\nDATA_DIR=/my data\n',
    'no last line end': 'PORT=9000\nDATA_DIR=/my data',
    'a BOM and CRLF': '\ufeffPORT=9000\r\nDATA_DIR=/my data\r\n',
    CR: 'PORT=9000\rDATA_DIR=/my data\r',
    spaces: '\n  PORT = 9000 \n\n\tDATA_DIR=  /my data\t\n',
    quotes: 'PORT="9000"\nDATA_DIR=\'/my data\'\n',
    'export and comments': '# PORT=1\nexport PORT=9000 # see #ops\nDATA_DIR="/my data" # ours\n',
  }
  for (const [name, text] of Object.entries(forms))
    t.strictSame(reading(text)(), { PORT: '9000', DATA_DIR: '/my data' }, name)
  t.strictSame(reading('APPROVAL_URL="https://app.example/#/c"')(), { APPROVAL_URL: 'https://app.example/#/c' })
  t.strictSame(reading('PORT= # unset\nother tools=a#b')(), { PORT: '' }, "other programs' lines are left alone")
})

t.test('a line of .env that would be misread is refused', async (t) => {
  t.throws(reading('\nAPPROVAL_URL=https://app.example/#/c'), /\.env, line 2: put the value of APPROVAL_URL in quotes/)
  t.throws(reading('API_TOKEN=#0123456789abcdef'), /line 1: put the value of API_TOKEN in quotes/)
  for (const line of ['port=9000', 'PORT 9000', 'set PORT=9000'])
    t.throws(reading(line), /write it as PORT=value/, line)
  for (const line of ['DATA_DIR="/data', 'DATA_DIR=“/data”']) t.throws(reading(line), /DATA_DIR needs a straight/, line)
  t.throws(reading("REDACT='iban\npin'"), /REDACT needs .* one line/)
  t.throws(reading('DATA_DIR="C:\\new"'), /line 1: put the value of DATA_DIR in single quotes/)
  t.strictSame(reading("DATA_DIR='C:\\new'")(), { DATA_DIR: 'C:\\new' })
  for (const text of ['Privacy:\nREDACT=iban', 'OTHER="a\nREDACT=iban\nLAST=b"'])
    t.throws(reading(text), /line 2: REDACT runs together with a line beside it/, text)
  t.strictSame(reading('PORT=1\nPORT=2\nPEM="a\nb"')(), { PORT: '2', PEM: 'a\nb' })
  t.throws(reading(Buffer.from('\ufeffPORT=9000', 'utf16le')), /\.env cannot be read as UTF-8/)
})

t.test('missing credentials are generated once, for their owner alone', async (t) => {
  const service = await during(t, startInProcess({ DATA_DIR: scratchDir(), WEBHOOK_SECRET: '', API_TOKEN: '' }))
  const file = join(service.settings.DATA_DIR, 'credentials.env')
  const text = readFileSync(file, 'utf8')
  const generated = { ...CREDENTIALS, ...readEnvFile(file) }
  const deliver = () => service.clientWith(generated).deliver(started(serverCall()))

  t.equal(statSync(file).mode & 0o777, 0o600)
  t.match(await deliver(), { status: 200 })
  t.match(await service.clientWith(generated).stats(), { total: 1 })

  await service.restart({ API_TOKEN: CREDENTIALS.API_TOKEN })
  t.match(await deliver(), { status: 200 }, 'the secret outlives a restart')
  t.match(await service.clientWith(CREDENTIALS).stats(), { total: 2 }, 'a setting wins over the file')
  await t.rejects(service.clientWith(generated).stats(), /401/)
  t.equal(readFileSync(file, 'utf8'), text)
  t.match(service.output, file, 'the log names the file')
  t.notMatch(service.output, generated.WEBHOOK_SECRET)
  t.notMatch(service.output, generated.API_TOKEN)
})
