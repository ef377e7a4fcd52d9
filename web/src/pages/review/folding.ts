import { count } from "../../lib/format";
import type { Piece } from "./words";

export interface Stretch extends Piece {
  /** It stands for a part that is left out, and its text says how much that is. */
  isFold?: boolean;
}

// How many characters stay at each end of a stretch: few where both sides agree, many where there is news.
const KEPT_OF_EQUAL = 120;
const KEPT_OF_OTHER = 600;
const SHORTEST_FOLD = 200;
const LONGEST_WORD = 30;

/** The pieces with the middle of each long one left out. */
export function folded(pieces: Piece[], isCompared: boolean): Stretch[] {
  return pieces.flatMap(({ text, differs }) => {
    const isEqual = isCompared && !differs;
    const kept = isEqual ? KEPT_OF_EQUAL : KEPT_OF_OTHER;
    if (text.length < 2 * kept + SHORTEST_FOLD) return [{ text, differs }];
    const [start, end] = [nextBreak(text, kept), nextBreak(text, text.length - kept)];
    const left = count(end - start, isEqual ? "equal character" : "more character");
    return [
      { text: text.slice(0, start), differs },
      { text: `… ${left} …`, differs, isFold: true },
      { text: text.slice(end), differs },
    ];
  });
}

/** The end of the word at that place or, failing that, of the character. */
function nextBreak(text: string, place: number): number {
  const space = text.slice(place, place + LONGEST_WORD).search(/\s/);
  if (space >= 0) return place + space;
  return (text.codePointAt(place - 1) ?? 0) > 0xffff ? place + 1 : place;
}
