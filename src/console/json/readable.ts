const ESCAPE = /\\(?:u([\da-f]{4})|.)/gi

/**
 * JSON's text with `\u00e9` as the letter that it stands for. A character that would change the order of those
 * around it is shown as its escape instead, so that what a person reads is what the tool gets.
 */
export function readable(text: string): string {
  return text
    .replace(ESCAPE, (written, hex?: string) => {
      const character = hex && String.fromCharCode(Number.parseInt(hex, 16))
      return character && !/[\p{Cc}"\\]/u.test(character) ? character : written
    })
    .replace(/\p{Bidi_Control}/gu, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`)
}
