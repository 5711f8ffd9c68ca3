import { readFileSync } from 'node:fs'
import { SettingsSchema } from '../src/config/settings.ts'
import { ToolsFile } from '../src/config/tools-schema.ts'

/** In docs/settings.md, what follows this line is generated. */
const MARKER = '<!-- `node scripts/write-settings-reference.ts` writes the rest, from src/config/settings.ts. -->'

const EXAMPLE_HEADER = `# Every setting, with its default. Copy this file to .env, and uncomment what you change.
# docs/settings.md explains the formats.`

const settings = Object.entries(SettingsSchema.properties).map(([name, schema]) => ({
  name,
  topic: schema.topic as string,
  meaning: schema.description as string,
  fallback: (schema.default ?? '') as string,
}))

function byTopic(heading: (topic: string) => string, entry: (setting: (typeof settings)[number]) => string): string {
  const topics = [...new Set(settings.map(({ topic }) => topic))]
  return topics
    .flatMap((topic) => [heading(topic), ...settings.filter((setting) => setting.topic === topic).map(entry)])
    .join('\n')
}

function envExample(): string {
  const entries = byTopic(
    (topic) => `\n### ${topic}`,
    ({ name, meaning, fallback }) => `\n## ${meaning.replaceAll('`', '')}\n# ${name}=${fallback}`,
  )
  return `${EXAMPLE_HEADER}\n${entries}\n`
}

function manualPage(current: string): string {
  const tables = byTopic(
    (topic) => `\n## ${topic}\n\n| Setting | Default | Meaning |\n| --- | --- | --- |`,
    ({ name, meaning, fallback }) => `| \`${name}\` | ${fallback && `\`${fallback}\``} | ${meaning} |`,
  )
  return `${current.split(MARKER)[0]}${MARKER}\n${tables}\n`
}

/** `expected` is toolhook's own keyword, which a strict validator would refuse. */
function toolsFileSchema(): string {
  return `${JSON.stringify(ToolsFile, (key, value) => (key === 'expected' ? undefined : value), 2)}\n`
}

/** Each file that lists the settings, with the text that it should have. */
export function settingsReference(): [file: URL, text: string][] {
  const page = new URL('../docs/settings.md', import.meta.url)
  return [
    [new URL('../.env.example', import.meta.url), envExample()],
    [page, manualPage(readFileSync(page, 'utf8'))],
    [new URL('../tools.schema.json', import.meta.url), toolsFileSchema()],
  ]
}
