import { Type } from '@sinclair/typebox'
import { MEMBER_PATTERN } from '../store/ids.ts'

export const DEFAULT_PAGE_SIZE = 50

export const PageQuery = Type.Object(
  {
    limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 500, default: DEFAULT_PAGE_SIZE })),
    cursor: Type.Optional(Type.String({ pattern: MEMBER_PATTERN, expected: 'the nextCursor of an earlier page' })),
  },
  { additionalProperties: false },
)
