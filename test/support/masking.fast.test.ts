import t from 'tap'
import { Fingerprints } from '../../src/support/masking/fingerprints.ts'
import { KeyNames } from '../../src/support/masking/keys.ts'
import { Masker } from '../../src/support/masking/masker.ts'

const NAMES = new KeyNames(['iban', 'cardNumber', 'straße', 'İsim'])
const M = '[redacted]'

/** One that has only the fingerprints of these values, as after a restart. */
function knowing(...values) {
  const first = new Masker(NAMES, new Fingerprints(20_260_917, []))
  first.data(JSON.stringify({ iban: values }))
  return new Masker(NAMES, new Fingerprints(20_260_917, first.fingerprints.all))
}

t.test('in data, only the values of whole keys change', async (t) => {
  for (const [json, masked] of [
    ['{ "IBAN" : 1.50e3, "n": 9007199254740993 }', `{ "IBAN" : "${M}", "n": 9007199254740993 }`],
    [
      '[[{"card-Number_":{"a":["x"]},"iban":null,"iban":"y"}]]',
      `[[{"card-Number_":"${M}","iban":"${M}","iban":"${M}"}]]`,
    ],
    ['{"\\u0069ban":"x"}', `{"\\u0069ban":"${M}"}`],
    ['{"STRASSE":"x"}', `{"STRASSE":"${M}"}`],
    ['{"İSİM":"x"}', `{"İSİM":"${M}"}`],
    ['{"text":"{\\"iban\\":\\"x\\",\\"n\\":1}"}', `{"text":"{\\"iban\\":\\"${M}\\",\\"n\\":1}"}`],
    ['{"text":"[{\'iban\': \'cut sho"}', `{"text":"[{'iban': '${M}"}`],
    ['{"ibanHint":"iban","my_iban":["iban"],"note":"iban: it\'s missing"}'],
  ]) {
    t.equal(knowing().data(json), masked ?? json)
    t.equal(knowing().data(masked ?? json), masked ?? json, 'and only once')
  }
})

t.test('in what a peer says, named keys are masked in any notation', async (t) => {
  for (const [said, masked] of [
    [
      '{"iban":"x\\\\","cause":"declined","cardNumber":"cut sho',
      `{"iban":"${M}","cause":"declined","cardNumber":"${M}`,
    ],
    ["ValueError({'iban': {'a': ['a}', 'xyz']}, 'n': 1})", `ValueError({'iban': ${M}, 'n': 1})`],
    ['got {\\"iban\\":\\"x\\\\\\"y\\",\\"n\\":1}', `got {\\"iban\\":\\"${M}\\",\\"n\\":1}`],
    ['got {\\"iban\\"\\n:\\r\\n\\t\\"x,y\\"}', `got {\\"iban\\"\\n:\\r\\n\\t\\"${M}\\"}`],
    ['got {"iban":"x\\u0022y"}', `got {"iban":"${M}"}`],
    ['POST /pay?card_number=4111&to[iban]=DE02&n=7', `POST /pay?card_number=${M}&to[iban]=${M}&n=7`],
    ['{:iban=>"DE02"} <IBAN>DE03</IBAN> log\\niban: DE04', `{:iban=>"${M}"} <IBAN>${M}</IBAN> log\\niban: ${M}`],
    ['{"message":"DE02 is unknown","input":"iban=DE02"}', `{"message":"${M} is unknown","input":"iban=${M}"}`],
    ['the iban is missing; my_iban: 1, ibanHint=2'],
  ])
    t.equal(knowing().text(said), masked ?? said)
})

t.test('a value that was masked is found wherever it is quoted', async (t) => {
  for (const [value, said, masked] of [
    [4111111111111111, '{"code":4111111111111111,"at":"x4111111111111111"}', `{"code":"${M}","at":"x${M}"}`],
    ['DE02', '{"errors":{"DE02":"unknown"}}', `{"errors":{"${M}":"unknown"}}`],
    ['12 Main St, Apt 4', 'iban: 12 Main St, Apt 4; declined', `iban: ${M}; declined`],
    ['Zoë/"Z"\nMüller', 'no such "Zo\\u00eb\\/\\"Z\\"\\nM\\u00FCller"', `no such "${M}"`],
    [
      'a"b',
      `no ${JSON.stringify(JSON.stringify(JSON.stringify('a"b')))}`,
      `no ${JSON.stringify(JSON.stringify(`"${M}"`))}`,
    ],
    ['ada@example.com', 'GET /users/ada%40example.com failed', `GET /users/${M} failed`],
    [' DE02\n', '(DE02DE02)', `(${M})`],
    ['e', 'yes', `y${M}s`],
  ]) {
    t.equal(knowing(value).text(said), masked)
    t.equal(knowing(value).text(masked), masked, 'and only once')
  }
})

t.test('what cannot be searched for every value is masked whole', async (t) => {
  const values = Array.from({ length: 5000 }, (_, n) => `DE${n}x`)
  t.equal(knowing(...values.slice(0, 1000)).text('DE999x is closed'), `${M} is closed`)
  t.equal(knowing(...values).text('DE4999x is closed'), M)
  t.equal(knowing(...values).text('{"closed":"DE4999x"}'), `{"error":"${M}"}`)
  t.equal(knowing(...values).fingerprints.count, 1001)
  t.equal(knowing('DE02').text(`${'x'.repeat(3_000_000)} DE02`), M)
  t.notMatch(knowing().data(JSON.stringify({ text: `[${"{'iban':'secret'},".repeat(12_000)}]` })), 'secret')
})

t.test('the half of a value at the end of a cut text goes too', async (t) => {
  const text = knowing('4111111111111111').cutText(`declined ${'.'.repeat(200)} 41111111`)
  t.match(text, /^declined \.+\[redacted\]$/)
})

t.test('megabytes of what is hard on a pattern are masked', async (t) => {
  for (const filler of ['\\"', '\\', '[', 'é', '1,', ' '])
    for (const opening of ['', '[', '"']) {
      const text = `{'iban': ${opening}secret${filler.repeat(500_000)}`
      t.notMatch(knowing().data(JSON.stringify({ text })), 'secret')
    }
})
