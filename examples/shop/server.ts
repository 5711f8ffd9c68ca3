// A small shop's client tools, on the handler kit. It needs OUTBOUND_SECRET, the same as toolhook's.
import { createServer } from 'node:http'
import { createHandler } from 'toolhook/handler'
import { tools } from './tools.ts'

const { OUTBOUND_SECRET, HANDLER_PORT = 3000 } = process.env
const handler = createHandler({ secret: OUTBOUND_SECRET, tools })

createServer(handler.node).listen(Number(HANDLER_PORT), '127.0.0.1', () =>
  console.log(`Handling tools at http://127.0.0.1:${HANDLER_PORT}`),
)
