import { count } from "../../lib/format";
import { compare, type Piece } from "../review/words";

export interface Line {
  type: "ctx" | "add" | "del" | "gap";
  line: string;
}

export interface Row {
  type: Line["type"];
  text: string;
  /** The line that this one replaced, or was replaced by. */
  other?: string;
}

const CONTEXT_LINES = 2;
const LONGEST_PART = 4000;
const LONGEST_COMPARED = 2000;

const UNIFIED_TYPES: Partial<Record<string, Line["type"]>> = { " ": "ctx", "+": "add", "-": "del" };

/** The lines of a diff as git writes it, without the header that names the file. */
export function unifiedLines(diff: string): Line[] {
  const hunks = diff.slice(Math.max(0, diff.search(/^@@/m))).trimEnd();
  return hunks.split(/\r?\n/).map((line) => {
    const type = UNIFIED_TYPES[line.charAt(0)];
    if (type) return { type, line: line.slice(1) };
    return { type: "gap", line: line.replace(/^@@ \S+ \+(\d+)\S* @@/, "From line $1") };
  });
}

/** The lines to show, with unchanged stretches folded. */
export function rowsOf(lines: Line[]): Row[] {
  const runs: { type: Line["type"]; texts: string[] }[] = [];
  for (const { type, line } of lines) {
    const last = runs.at(-1);
    if (last?.type === type) last.texts.push(line);
    else runs.push({ type, texts: [line] });
  }
  return runs.flatMap(({ type, texts }, place) => {
    const plain = (text: string): Row => ({ type, text });
    if (type === "ctx") {
      const folded = texts.length - 2 * CONTEXT_LINES;
      if (folded < 2 || runs.length === 1) return texts.map(plain);
      const gap: Row = { type: "gap", text: count(folded, "unchanged line") };
      return [...texts.slice(0, CONTEXT_LINES).map(plain), gap, ...texts.slice(-CONTEXT_LINES).map(plain)];
    }
    if (type === "gap") return texts.map(plain);
    const opposite = runs[type === "del" ? place + 1 : place - 1];
    const others = opposite?.type === (type === "del" ? "add" : "del") ? opposite.texts : [];
    return texts.map((text, line) => ({ type, text, other: others[line] }));
  });
}

/** A row's text, with the words that differ from its counterpart set apart. */
export function marked({ text, other }: Row): Piece[] {
  if (!other) return [{ text: shortened(text), differs: false }];
  if (Math.max(text.length, other.length) <= LONGEST_COMPARED) return compare(text, other)[0];
  // Of a long line, all between the first difference and the last.
  const most = Math.min(text.length, other.length);
  let head = 0;
  let tail = 0;
  while (head < most && text[head] === other[head]) head++;
  while (head + tail < most && text.at(-1 - tail) === other.at(-1 - tail)) tail++;
  const end = text.length - tail;
  const parts = [text.slice(0, head), text.slice(head, end), text.slice(end)];
  return parts.map((part, place) => ({ text: shortened(part), differs: place === 1 }));
}

function shortened(text: string): string {
  if (text.length <= LONGEST_PART) return text;
  const left = count(text.length - LONGEST_PART, "more character");
  return `${text.slice(0, LONGEST_PART / 2)} [… ${left} …] ${text.slice(-LONGEST_PART / 2)}`;
}
