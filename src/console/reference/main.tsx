import './reference.css'
import { Notice } from '../ui/feedback.tsx'
import { mount } from '../ui/mount.ts'
import { loadDescription } from './openapi.ts'
import { Reference } from './reference.tsx'

loadDescription().then(
  (description) => {
    mount(<Reference description={description} />)
    // The browser looked for the linked section before it existed.
    document.getElementById(location.hash.slice(1))?.scrollIntoView()
  },
  (error: Error) => mount(<Notice tone="bad">openapi.json could not be loaded: {error.message}</Notice>),
)
