import type { ApiClient } from '../../fixtures/api-client.ts'

/** What a user can see of a store. Fields that a later release adds to these answers do not count as differences. */
export async function contentsOf(api: ApiClient) {
  const { total, byStatus, bySubmission, quarantined, tools } = await api.stats()
  return {
    calls: await Promise.all((await api.calls()).map(({ key }) => api.call(key))),
    approvals: await api.read('/v1/approvals'),
    quarantine: await api.read('/v1/quarantine'),
    stats: { total, byStatus, bySubmission, quarantined, tools },
  }
}
