import type { Static, TOptional, TString } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'
import { TypeCompiler } from '@sinclair/typebox/compiler'

const Duration = (description: string): TOptional<TString> =>
  Type.Optional(
    Type.String({
      description,
      pattern: '^\\s*[\\d.]+\\s*[A-Za-z]+\\s*$',
      expected: 'a duration with its unit, such as 30s or 2m',
    }),
  )

const ToolEntry = Type.Object(
  {
    url: Type.String({ description: "The handler's URL" }),
    idempotent: Type.Optional(Type.Boolean({ description: 'Whether running it twice does no harm', default: false })),
    timeout: Duration('The limit on one request to the handler. By default TOOL_TIMEOUT'),
    concurrency: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: 10_000,
        description: "Requests at once for each tool's name, from each replica. By default TOOL_CONCURRENCY",
      }),
    ),
    approval: Type.Optional(Type.Boolean({ description: 'Whether it is held until a person decides', default: false })),
    approvalTimeout: Duration("How long a person has to decide, from the call's start. By default 4m"),
    show: Type.Optional(Type.Array(Type.String(), { description: 'The arguments that its notification may show' })),
  },
  { additionalProperties: false },
)
export type ToolEntry = Static<typeof ToolEntry>
export const toolEntryCheck = TypeCompiler.Compile(ToolEntry)

/** What TOOLS_FILE holds, as JSON Schema for editors. */
export const ToolsFile = Type.Object(
  { $schema: Type.Optional(Type.String()) },
  {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: "toolhook's TOOLS_FILE",
    description: "By the tool's name, which may end in *. null leaves a tool to your own client",
    additionalProperties: Type.Union([ToolEntry, Type.Null()]),
  },
)
