import { errors } from '../server/responses.ts'
import { type Routes, routeSchema } from '../server/route-schema.ts'
import type { Problems } from './problems.ts'
import { ProblemReport } from './schemas.ts'
import type { StoreProbe } from './store-probe.ts'

const schema = routeSchema({
  operationId: 'listProblems',
  tags: ['Operations'],
  summary: 'List what has gone wrong in the last hour, with what to do',
  description:
    'It covers the whole deployment, at most 10 s behind. While the store is down, it has what this replica knows.',
  response: { 200: ProblemReport, ...errors('unauthorized', 'forbidden', 'overloaded') },
})

export const problemRoutes: Routes<{ problems: Problems; storeProbe: StoreProbe }> = async (
  server,
  { problems, storeProbe },
) => {
  server.get('/v1/problems', { schema }, async () => {
    // Once a load balancer has taken the replica out, no delivery comes that would show it.
    return problems.report(await storeProbe.outage())
  })
}
