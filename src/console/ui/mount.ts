import { render, type VNode } from 'preact'
import { applyTheme } from '../state/theme.ts'

export function mount(page: VNode): void {
  applyTheme()
  render(page, document.getElementById('root') as HTMLElement)
}
