import { writeFileSync } from 'node:fs'
import { settingsReference } from './settings-reference.ts'

for (const [file, text] of settingsReference()) writeFileSync(file, text)
