import type { Settings } from './settings.ts'
import { plainTool, Tools } from './tools.ts'

export async function loadTools(settings: Settings): Promise<Tools> {
  const { TOOLS_FILE, TOOL_HANDLERS = new Map<string, URL>() } = settings
  if (TOOLS_FILE) return new Tools((await import('./tools-file.ts')).readToolsFile(TOOLS_FILE, settings))
  return new Tools(new Map(Array.from(TOOL_HANDLERS, ([name, url]) => [name, plainTool(url, settings)])))
}
