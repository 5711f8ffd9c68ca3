#!/usr/bin/env node
import { enableCompileCache } from 'node:module'

// Static imports are compiled before any line runs, so the rest is imported after this.
enableCompileCache()
await import('./run.ts')
