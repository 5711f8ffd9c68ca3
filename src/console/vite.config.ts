import { defineConfig } from 'vite'

export default defineConfig({
  // Relative addresses, so that the console works behind a path prefix.
  base: './',
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    modulePreload: { polyfill: false },
  },
})
