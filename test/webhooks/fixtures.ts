import type { ApiClient } from '../fixtures/api-client.ts'

export const NOTHING_REPLAYED = { replayed: 0, remaining: 0, ignored: 0, moved: 0, corrected: 0 }

export const replay = async (api: ApiClient) => (await api.post('/v1/quarantine/replay')).body
export const kept = async (api: ApiClient) => (await api.read('/v1/quarantine?limit=500')).deliveries
/** Readable only with ENVELOPE_PAYLOAD=/detail. */
export const misplaced = ({ payload, ...envelope }) => ({ ...envelope, detail: payload })
export const withoutContext = ({ context: _, ...delivery }) => delivery
