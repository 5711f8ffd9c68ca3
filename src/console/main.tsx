import './styles/console.css'
import { App } from './shell/app.tsx'
import { mount } from './ui/mount.ts'

mount(<App />)
