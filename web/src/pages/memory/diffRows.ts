import { count } from "../../lib/format";

export interface Line {
  type: "ctx" | "add" | "del";
  line: string;
}

interface Row {
  type: Line["type"] | "gap";
  before: string;
  changed?: string;
  after?: string;
}

const CONTEXT_LINES = 2;
const LONGEST_PART = 4000;
const WORDS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+|./gsu;

/** The lines to show: unchanged stretches are folded, and a line that was rewritten has the differing words marked. */
export function rowsOf(lines: Line[]): Row[] {
  const runs: { type: Line["type"]; texts: string[] }[] = [];
  for (const { type, line } of lines) {
    const last = runs.at(-1);
    if (last?.type === type) last.texts.push(line);
    else runs.push({ type, texts: [line] });
  }
  return runs.flatMap(({ type, texts }, place) => {
    const plain = (text: string): Row => ({ type, before: shortened(text) });
    if (type === "ctx") {
      const folded = texts.length - 2 * CONTEXT_LINES;
      if (folded < 2 || runs.length === 1) return texts.map(plain);
      const gap: Row = { type: "gap", before: count(folded, "unchanged line") };
      return [...texts.slice(0, CONTEXT_LINES).map(plain), gap, ...texts.slice(-CONTEXT_LINES).map(plain)];
    }
    const opposite = runs[type === "del" ? place + 1 : place - 1];
    const others = opposite?.type === "ctx" ? [] : (opposite?.texts ?? []);
    return texts.map((text, line) => (others[line] ? { type, ...compared(text, others[line]) } : plain(text)));
  });
}

function compared(text: string, other: string): Omit<Row, "type"> {
  const own = text.match(WORDS) ?? [];
  const theirs = other.match(WORDS) ?? [];
  const most = Math.min(own.length, theirs.length);
  let head = 0;
  let tail = 0;
  while (head < most && own[head] === theirs[head]) head++;
  while (head + tail < most && own.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const part = (start: number, end?: number) => shortened(own.slice(start, end).join(""));
  return { before: part(0, head), changed: part(head, own.length - tail), after: part(own.length - tail) };
}

function shortened(text: string): string {
  if (text.length <= LONGEST_PART) return text;
  const left = count(text.length - LONGEST_PART, "more character");
  return `${text.slice(0, LONGEST_PART / 2)} [… ${left} …] ${text.slice(-LONGEST_PART / 2)}`;
}
