export interface Piece {
  text: string;
  differs: boolean;
}

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** Both texts in pieces. What is not in their longest common run of words differs. */
export function compare(one: string, other: string): [Piece[], Piece[]] {
  const [left, right] = [wordsOf(one), wordsOf(other)];
  const columns = right.length + 1;
  const lengths = new Uint16Array((left.length + 1) * columns);
  const longest = (i: number, j: number) => lengths[i * columns + j] ?? 0;
  const isSame = (i: number, j: number) => left[i]?.segment === right[j]?.segment;
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      lengths[i * columns + j] = isSame(i, j)
        ? longest(i + 1, j + 1) + 1
        : Math.max(longest(i + 1, j), longest(i, j + 1));
    }
  }
  const shared = new Set<Intl.SegmentData | undefined>();
  for (let i = 0, j = 0; i < left.length && j < right.length; ) {
    if (isSame(i, j)) shared.add(left[i++]).add(right[j++]);
    else if (longest(i + 1, j) >= longest(i, j + 1)) i++;
    else j++;
  }
  return [pieces(one, left, shared), pieces(other, right, shared)];
}

const wordsOf = (text: string) => [...segmenter.segment(text)].filter((word) => word.segment.trim());

function pieces(text: string, words: Intl.SegmentData[], shared: Set<unknown>): Piece[] {
  const found: Piece[] = [];
  let done = 0;
  for (const word of words.filter((one) => !shared.has(one))) {
    const [between, last] = [text.slice(done, word.index), found.at(-1)];
    if (last && !between.trim()) last.text += between + word.segment;
    else found.push({ text: between, differs: false }, { text: word.segment, differs: true });
    done = word.index + word.segment.length;
  }
  return [...found, { text: text.slice(done), differs: false }];
}
