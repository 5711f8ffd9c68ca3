import {
  type StaticDecode,
  type TOptional,
  type TProperties,
  type TString,
  type TTransform,
  Type,
} from '@sinclair/typebox'
import { CHANGE_TYPES } from '../lifecycle/vocabulary.ts'
import * as read from './readers.ts'

type Setting<Value> = TTransform<TString, Value>

function setting<Value>(reader: read.Reader<Value>, fallback: string | undefined, description: string): Setting<Value> {
  return Type.Transform(Type.String({ description, default: fallback }))
    .Decode(reader)
    .Encode(String)
}

function optional<Value>(reader: read.Reader<Value>, description: string): TOptional<Setting<Value>> {
  return Type.Optional(setting(reader, undefined, description))
}

/** Files settings under a heading of the reference. */
function topic<Group extends TProperties>(title: string, settings: Group): Group {
  for (const schema of Object.values(settings)) schema.topic = title
  return settings
}

export const SCHEMES = ['standard', 'hmac', 'token'] as const
/** The DATA_DIR of a store that has no file. */
export const IN_MEMORY = ':memory:'

const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const
const long = read.duration('1ms', '3650d')
const tokens = read.listOf(read.token)

/** The one source of the settings' type, their validation and their reference. */
export const SettingsSchema = Type.Object({
  ...topic('The process', {
    HOST: setting(
      read.host,
      '127.0.0.1',
      'The address to listen on, such as `::` for IPv6 too. The image sets 0.0.0.0.',
    ),
    PORT: setting(read.integer(0, read.MAX_PORT), '8080', 'The port to listen on; 0 takes a free one.'),
    LOG_LEVEL: setting(read.oneOf(LOG_LEVELS), 'info', `One of ${LOG_LEVELS.join(', ')}.`),
    NODE_ENV: optional(read.anyText, 'With `production`, as in the image, credentials and a store must be set.'),
  }),

  ...topic('Signatures', {
    WEBHOOK_SECRET: optional(read.listOf(read.secret), "The subscription's secret; several during a rotation."),
    WEBHOOK_SCHEME: setting(
      read.oneOf(SCHEMES),
      'standard',
      'How deliveries are verified: `standard`, `hmac` or `token`.',
    ),
    WEBHOOK_SIGNATURE_HEADER: optional(
      read.listOf(read.headerName),
      'The header or headers that the `hmac` scheme reads.',
    ),
    WEBHOOK_TOLERANCE: setting(
      read.duration('1s'),
      '5m',
      "How far a signed timestamp may be from this server's clock.",
    ),
  }),

  ...topic('Envelope', {
    ENVELOPE_PAYLOAD: optional(read.pointer, 'A JSON Pointer to the object that holds `toolCall`.'),
    ENVELOPE_EVENT_NAME: optional(read.place, "Where the event's name is: a JSON Pointer, or `header:<name>`."),
    ENVELOPE_EVENT_ID: optional(read.place, "Where the event's id is."),
    ENVELOPE_TIME: optional(read.place, "Where the event's time is."),
    ENVELOPE_CONVERSATION: optional(read.place, "Where the conversation's key is."),
    ENVELOPE_RUN: optional(read.place, "Where the run's id is."),
    ENVELOPE_USER: optional(read.place, "Where the user's id is."),
    ENVELOPE_BATCH: setting(
      read.pointer,
      '/events',
      'A JSON Pointer to the array of events, in a body that has several.',
    ),
    IGNORE_EVENTS: optional(
      read.listOf(read.anyText),
      'Names of events to ignore, even though they hold a `toolCall`.',
    ),
  }),

  ...topic('API tokens', {
    API_TOKEN: optional(tokens, 'Reads and writes. At least 16 characters; several during a rotation.'),
    OPERATOR_TOKENS: optional(
      read.listOf(read.operator),
      'People who may read, decide, retry, dismiss and replay: `dana=<token>,eli=<token>`.',
    ),
    API_READ_TOKEN: optional(tokens, 'Reads only.'),
    METRICS_TOKEN: optional(tokens, 'Opens `/metrics` and nothing else.'),
  }),

  ...topic('Storage', {
    DATA_DIR: setting(
      read.dataDirectory,
      './data',
      'Holds the embedded store, and generated credentials. `:memory:` keeps nothing.',
    ),
    MEMORY_BUDGET: optional(
      read.size('64kB', '1000GB'),
      "Past it, `DATA_DIR=:memory:` takes no new call. Unset, it is a quarter of the container's memory.",
    ),
    RETENTION: setting(long, '7d', 'How long a call is kept after its last change, or its approval deadline if later.'),
    REDACT: optional(
      read.listOf(read.keyName),
      'Keys of arguments and results whose values are masked: `cardNumber,iban`.',
    ),
    STALL_AFTER: setting(long, '10m', 'When a call without a deadline becomes overdue.'),
  }),

  ...topic('Redis', {
    REDIS_URL: optional(
      read.redisUrl,
      '`redis://user:password@host:port/db`, or `rediss://` for TLS. Unset, the store is the embedded one.',
    ),
    REDIS_PREFIX: setting(
      read.matching(/^[\w.:/@-]{1,100}$/, 'letters, digits and . _ - : / @'),
      'toolhook',
      'Starts every key. Deployments that share a Redis must each have their own.',
    ),
    REDIS_TOPOLOGY: setting(
      read.oneOf(['single', 'sentinel', 'cluster']),
      'single',
      '`single`, `sentinel` or `cluster`.',
    ),
    REDIS_NODES: optional(read.listOf(read.address), 'More sentinels or cluster nodes, as a list of `host:port`.'),
    REDIS_MIN_REPLICAS: optional(
      read.integer(0, 16),
      'Replicas that must confirm each write. Unset, it is 1 under Sentinel and Cluster, else 0.',
    ),
    REDIS_SENTINEL_NAME: setting(read.anyText, 'mymaster', 'The name under which the sentinels know the primary.'),
    REDIS_SENTINEL_USERNAME: optional(read.anyText, 'The ACL user on the sentinels.'),
    REDIS_SENTINEL_PASSWORD: optional(read.secret, 'The password of the sentinels.'),
    REDIS_CA_FILE: optional(read.path, 'With `rediss://`, a PEM file of the authorities to trust.'),
    REDIS_CERT_FILE: optional(read.path, 'With `rediss://`, a client certificate in PEM.'),
    REDIS_KEY_FILE: optional(read.path, "The client certificate's key in PEM."),
    REDIS_TLS_SERVERNAME: optional(
      read.host,
      "With `rediss://`, the name that every node's certificate must have. Unset, it is the URL's host.",
    ),
    REDIS_TLS_VERIFY: setting(read.flag, 'true', "`false` accepts any certificate from Redis, even an impostor's."),
  }),

  ...topic('The platform', {
    UPSTREAM_URL: optional(read.platformUrl, "The platform's base URL. Unset, the result routes answer 503."),
    UPSTREAM_API_KEY: optional(read.apiKey, 'Sent to the platform as `X-API-Key`.'),
    UPSTREAM_TIMEOUT: setting(read.duration(), '10s', 'The limit on one request to the platform.'),
    UPSTREAM_SYNC_TIMEOUT: setting(read.duration(), '5m', 'The same, for the `-sync` route and for what is passed on.'),
    WATCH_FOR: setting(
      read.duration('0s'),
      '2m',
      'With tools, how long to ask the platform for pending calls after a message or a result. `0s` turns all watching off.',
    ),
    WATCH_RATE: setting(read.integer(1, 10_000), '20', 'How many times a second each replica may ask.'),
  }),

  ...topic('Reactions', {
    NOTIFY_URL: optional(read.destination, 'Where notifications are posted. A Slack incoming webhook works.'),
    NOTIFY_ON: setting(
      read.listOf(read.oneOf(CHANGE_TYPES)),
      'call.approval_required,call.overdue,result.undelivered,tool.failed',
      `Which changes are notified, out of ${CHANGE_TYPES.join(', ')}.`,
    ),
    APPROVAL_URL: optional(
      read.approvalTemplate,
      'Your approval page, such as `https://app.example/c/{conversationKey}`.',
    ),
    PUBLIC_URL: optional(
      read.publicUrl,
      'Where people reach toolhook. Without `APPROVAL_URL`, a held call links to its page there.',
    ),
    TOOLS_FILE: optional(read.path, 'A YAML or JSON file of the client tools to run.'),
    TOOL_HANDLERS: optional(read.toolHandlers, 'Its short form: `lookup=http://app/lookup,crm_*=http://crm/tools`.'),
    TOOL_TIMEOUT: setting(read.duration(), '60s', 'The limit on one request to a tool handler.'),
    TOOL_MAX_AGE: setting(long, '5m', 'A tool that started, or was approved, longer ago than this is not run.'),
    TOOL_CONCURRENCY: setting(
      read.integer(1, 10_000),
      '32',
      "Requests at once for each tool's name, from each replica.",
    ),
    OUTBOUND_SECRET: optional(
      read.listOf(read.standardSecret),
      'Signs notifications and handler calls: `whsec_<base64>`; several during a rotation.',
    ),
  }),

  ...topic('Proxies', {
    HTTP_PROXY: optional(read.proxyUrl, 'The proxy for outgoing requests. These three are also read in lower case.'),
    HTTPS_PROXY: optional(read.proxyUrl, 'The proxy for `https://` URLs, if it is another.'),
    NO_PROXY: optional(read.anyText, 'Hosts and domains to reach directly. Loopback addresses always are.'),
  }),

  ...topic('Limits and timeouts', {
    MAX_BODY_BYTES: setting(
      read.size('1', '100MiB'),
      '10MiB',
      "The limit on a request's body and on a tool handler's answer.",
    ),
    MAX_IN_FLIGHT: setting(
      read.integer(1, 1_000_000),
      '4096',
      'Requests at once of each kind: deliveries, reads, writes, streams with waits, passed-on requests, downloads and scrapes. Past it the answer is 503.',
    ),
    QUARANTINE_MAX_BYTES: setting(
      read.size('1kB', '1000GB'),
      '64MiB',
      "The quarantine's size. Past it, an unreadable delivery gets 503.",
    ),
    REQUEST_TIMEOUT: setting(
      read.duration(),
      '30s',
      'How long a sender may take to send one request, and a reader may take nothing of an answer.',
    ),
    KEEP_ALIVE_TIMEOUT: setting(
      read.duration(),
      '620s',
      "How long an idle connection stays open. Keep it above your load balancer's.",
    ),
    SHUTDOWN_DELAY: setting(read.duration('0s'), '0s', 'How long to keep serving after SIGTERM. The image sets 5s.'),
  }),
})

export type Settings = StaticDecode<typeof SettingsSchema>
export type SettingName = keyof Settings
