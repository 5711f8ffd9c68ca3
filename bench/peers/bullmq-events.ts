// A BullMQ worker files each event under its call in Redis.
import { countDone } from './common.ts'
import { file, receiveIntoQueue } from './queued-receiver.ts'

await receiveIntoQueue(async ({ data }) => {
  if (await file(JSON.parse(data), data)) countDone()
})
