import './styles/console.css'
import { render } from 'preact'
import { App } from './shell/app.tsx'
import { applyTheme } from './state/theme.ts'

applyTheme()
addEventListener('storage', applyTheme)
render(<App />, document.getElementById('root') as HTMLElement)
