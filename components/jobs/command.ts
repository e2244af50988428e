/** For reading only. Quotes show where an argument begins and ends. */
export function commandText(words: string[]): string {
  return words
    .map((word) => (/^[^\s"']+$/.test(word) ? word : word.includes('"') ? `'${word}'` : `"${word}"`))
    .join(" ");
}
