import t from 'tap'
import { MINUTE } from '../../src/support/units.ts'
import { testInChromium } from './browser.ts'
import { access } from './suites/access.ts'
import { accessibility } from './suites/accessibility.ts'
import { approvals } from './suites/approvals.ts'
import { call } from './suites/call.ts'
import { calls } from './suites/calls.ts'
import { conversation } from './suites/conversation.ts'
import { overview } from './suites/overview.ts'
import { records } from './suites/records.ts'
import { settingUp } from './suites/setting-up.ts'

const SUITES = { access, overview, calls, call, conversation, approvals, records, settingUp, accessibility }

// One browser serves them all, so this file takes longer than most.
t.setTimeout(10 * MINUTE)

testInChromium(t, 'the console', async (t, browser) => {
  for (const [name, suite] of Object.entries(SUITES)) await t.test(name, (t) => suite(t, browser))
})
