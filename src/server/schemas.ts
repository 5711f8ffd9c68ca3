import { type Static, Type } from '@sinclair/typebox'
import { OneOf } from '../support/schema/building-blocks.ts'

export type Me = Static<typeof Me>
export const Me = Type.Object({ name: Type.String(), role: OneOf(['admin', 'operator', 'reader']) })
