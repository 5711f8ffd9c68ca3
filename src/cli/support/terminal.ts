// All output goes through here, because text from events must never be able to command the terminal.
import { styleText } from 'node:util'

export type Style = Parameters<typeof styleText>[0]
export type Cell = string | { readonly text: string; readonly style: Style }

const UNPRINTABLE = /[\p{Control}\p{Bidi_Control}\p{Line_Separator}\p{Paragraph_Separator}\p{Surrogate}]/gu
const GUTTER = '  '

export function asEscapes(text: string): string {
  return text.replaceAll(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

/** Writes each unprintable character as JSON would, so that the text of a JSON string keeps its value. */
export function printable(text: string): string {
  return text.replaceAll(UNPRINTABLE, asEscapes)
}

/** In JSON, a line break or a tab can only be spacing. */
export function onOneLine(json: string): string {
  return json.replaceAll(/[\r\n\t][\r\n\t ]*/g, '')
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/\p{Surrogate}$/u, '')}…` : text
}

export function dim(text: string): Cell {
  return { text, style: 'dim' }
}

function textOf(cell: Cell): string {
  return printable(typeof cell === 'string' ? cell : cell.text)
}

/** `hasColors` honours NO_COLOR and TERM. */
function paint(cell: Cell, width = 0): string {
  const text = textOf(cell)
  const isStyled = typeof cell !== 'string' && process.stdout.isTTY && process.stdout.hasColors()
  return (isStyled ? styleText(cell.style, text) : text) + ' '.repeat(Math.max(width - text.length, 0))
}

export function printRow(cells: readonly Cell[], widths: readonly number[]): void {
  const line = cells.map((cell, column) => paint(cell, widths[column])).join(GUTTER)
  process.stdout.write(`${line.trimEnd()}\n`)
}

export function print(...cells: Cell[]): void {
  printRow(cells, [])
}

export function printTable(rows: readonly (readonly Cell[])[]): void {
  const widths: number[] = []
  for (const row of rows)
    for (const [column, cell] of row.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, textOf(cell).length)
  for (const row of rows) printRow(row, widths)
}

/** Takes JSON as text, since parsing it would round large numbers. */
export function printJson(json: string): void {
  print(onOneLine(json))
}

/** For people, on standard error, so that it stays out of a pipe. */
export function note(text: string): void {
  console.error(printable(text))
}
