// One BullMQ job files a started event, runs its tool, and posts the result: less work than a queue for each step.
import { callKey, type ToolCallEvent } from './common.ts'
import { file, receiveIntoQueue, redis } from './queued-receiver.ts'
import { signedHeaders } from './signatures.ts'
import { post, submit } from './upstream.ts'

/** The answer is stored before it is sent, so that a retry does not run the tool again. */
async function run(event: ToolCallEvent): Promise<string> {
  const { id, name, argumentsJson } = event.payload.toolCall
  const body = JSON.stringify({ call: { ...event.context, toolCallId: id, toolName: name, argumentsJson } })
  const answer = await post('/tool', signedHeaders(id, body), body)
  await redis.set(`answer:${callKey(event)}`, answer)
  return answer
}

await receiveIntoQueue(async ({ data }) => {
  const event: ToolCallEvent = JSON.parse(data)
  const answer = (await file(event, data)) ? await run(event) : await redis.get(`answer:${callKey(event)}`)
  if (answer === null) return
  const { conversationKey, runId } = event.context
  const { id, name } = event.payload.toolCall
  const results = [{ toolCallId: id, toolName: name, resultJson: JSON.parse(answer) }]
  await submit(JSON.stringify({ conversationKey, runId, results }))
})
