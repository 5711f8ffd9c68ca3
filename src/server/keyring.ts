import type { Credentials } from '../config/credentials.ts'
import type { Settings } from '../config/settings.ts'
import type { CallbackTokens } from '../support/signing/callback-tokens.ts'
import type { Keyring } from './access.ts'

export function keyringOf(settings: Settings, credentials: Credentials, callbacks: CallbackTokens): Keyring {
  const { OPERATOR_TOKENS = [], API_READ_TOKEN = [], METRICS_TOKEN = [], UPSTREAM_API_KEY } = settings
  return {
    holders: [
      { name: 'api', role: 'admin', tokens: credentials.API_TOKEN },
      ...OPERATOR_TOKENS.map(({ name, token }) => ({ name, role: 'operator' as const, tokens: [token] })),
      { name: 'reader', role: 'reader', tokens: API_READ_TOKEN },
      { name: 'metrics', role: 'metrics', tokens: METRICS_TOKEN },
      { name: 'platform', role: 'platform', tokens: UPSTREAM_API_KEY ? [UPSTREAM_API_KEY] : [] },
    ],
    callbacks,
  }
}
