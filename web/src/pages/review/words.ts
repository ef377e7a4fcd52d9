export interface Piece {
  text: string;
  differs: boolean;
}

interface Word {
  text: string;
  start: number;
}

/** The place of a word in the one text, and of the same word in the other. */
type Match = [number, number];

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
// The work grows with the square of this. Past it, all between the first difference and the last counts as changed.
const MOST_EDITS = 1500;

/**
 * Both texts in pieces, which are equal and different by turns. White space alone makes no difference.
 * Where only one text has words, the other has an empty piece, so the two line up.
 */
export function compare(one: string, other: string): [Piece[], Piece[]] {
  const [left, right] = [wordsOf(one), wordsOf(other)];
  const ends: Match = [left.length, right.length];
  const leftGaps: Match[] = [];
  const rightGaps: Match[] = [];
  let [nextLeft, nextRight] = [0, 0];
  for (const [i, j] of [...(fewestEdits(left, right) ?? sharedEnds(left, right)), ends]) {
    if (i > nextLeft || j > nextRight) {
      leftGaps.push([nextLeft, i]);
      rightGaps.push([nextRight, j]);
    }
    [nextLeft, nextRight] = [i + 1, j + 1];
  }
  return [pieces(one, left, leftGaps), pieces(other, right, rightGaps)];
}

/** The segmenter is slow on a long text, so it gets a few words at a time. */
function wordsOf(text: string): Word[] {
  return [...text.matchAll(/(?:\S+\s*){1,50}/g)].flatMap((part) =>
    [...segmenter.segment(part[0])]
      .filter(({ segment }) => segment.trim())
      .map(({ segment, index }) => ({ text: segment, start: part.index + index })),
  );
}

/** The words that stay when one text is made into the other with the fewest edits, by Myers's algorithm. */
function fewestEdits(left: Word[], right: Word[]): Match[] | undefined {
  // For each number of edits, how far into `left` they reach on each diagonal. Diagonal `k` has the places (i, i - k).
  const reach: Int32Array[] = [];
  const reached = (edits: number, k: number) => reach[edits]?.[k + edits] ?? 0;
  const lastEdit = (edits: number, k: number) => {
    const [above, below] = [reached(edits - 1, k + 1), reached(edits - 1, k - 1)];
    const isInsertion = k === -edits || (k !== edits && below < above);
    return isInsertion ? { from: k + 1, start: above } : { from: k - 1, start: below + 1 };
  };
  const pathTo = (edits: number, k: number) => {
    const matches: Match[] = [];
    for (; edits >= 0; edits--) {
      const { from, start } = lastEdit(edits, k);
      for (let i = reached(edits, k) - 1; i >= start; i--) matches.push([i, i - k]);
      k = from;
    }
    return matches.reverse();
  };
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    const row = new Int32Array(2 * edits + 1);
    reach.push(row);
    for (let k = -edits; k <= edits; k += 2) {
      let i = lastEdit(edits, k).start;
      while (i < left.length && left[i]?.text === right[i - k]?.text) i++;
      row[k + edits] = i;
      if (i >= left.length && i - k >= right.length) return pathTo(edits, k);
    }
  }
  return undefined;
}

/** The words that both texts begin with and end with. */
function sharedEnds(left: Word[], right: Word[]): Match[] {
  const most = Math.min(left.length, right.length);
  const head: Match[] = [];
  const tail: Match[] = [];
  for (let i = 0; i < most && left[i]?.text === right[i]?.text; i++) head.push([i, i]);
  for (let back = 1; head.length + back <= most && left.at(-back)?.text === right.at(-back)?.text; back++) {
    tail.push([left.length - back, right.length - back]);
  }
  return [...head, ...tail.reverse()];
}

/** Each gap has the place of its first word, and of the first word after it. */
function pieces(text: string, words: Word[], gaps: Match[]): Piece[] {
  const found: Piece[] = [];
  let done = 0;
  for (const [first, next] of gaps) {
    const start = words[first]?.start ?? text.length;
    const last = next > first ? words[next - 1] : undefined;
    const end = last ? last.start + last.text.length : start;
    found.push({ text: text.slice(done, start), differs: false }, { text: text.slice(start, end), differs: true });
    done = end;
  }
  return [...found, { text: text.slice(done), differs: false }];
}
