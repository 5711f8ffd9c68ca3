/** The same for texts that differ only in letter case. Lower case alone would keep ß from SS, and İ from i. */
export function folded(text: string): string {
  return text.toLowerCase().toUpperCase().replaceAll('I\u0307', 'I').normalize()
}
