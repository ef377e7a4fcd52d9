/** The text in pieces of at most this many characters, each ending with a line or a word if it can. */
export function piecesOf(text: string, most: number): string[] {
  const [any, long] = [`.{1,${most}}`, `.{${most / 2},${most - 1}}`];
  return text.match(new RegExp(`${any}$|${long}\\n|${long} |${any}`, "gsu")) ?? [""];
}
