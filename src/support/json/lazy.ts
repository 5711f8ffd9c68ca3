import { OPEN_ARRAY, opens } from './characters.ts'
import { endOfValue, skipSpace, visitChildren } from './scan.ts'

/**
 * What JSON.parse gives for `text`, except that an object or array gets its members only when something looks into
 * it. `count` hears of each member that is built, and may throw.
 */
export function parseLazily(text: string, count: () => void): unknown {
  const container = (start: number): object => {
    const members = text.charCodeAt(start) === OPEN_ARRAY ? [] : {}
    let isFilled = false
    const add = (key: string, at: number): number => {
      count()
      const end = endOfValue(text, at)
      const value = opens(text.charCodeAt(at)) ? container(at) : JSON.parse(text.slice(at, end))
      // An assignment would take `__proto__` for the prototype.
      Object.defineProperty(members, key, { value, enumerable: true, writable: true, configurable: true })
      return end
    }
    const filled = (): object => {
      if (!isFilled) visitChildren(text, start, add)
      isFilled = true
      return members
    }
    return new Proxy(members, {
      get: (_, key) => Reflect.get(filled(), key),
      has: (_, key) => Reflect.has(filled(), key),
      ownKeys: () => Reflect.ownKeys(filled()),
      getOwnPropertyDescriptor: (_, key) => Reflect.getOwnPropertyDescriptor(filled(), key),
    })
  }
  const start = skipSpace(text, 0)
  return opens(text.charCodeAt(start)) ? container(start) : JSON.parse(text)
}
