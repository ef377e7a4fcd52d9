from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from memwell.text.passages import PASSAGE_BYTES, split_passages

PIECES = st.sampled_from(["word ", "A sentence ends. ", "\n", "\r\n\n", " ", "x", "缓存", "。", "🙂"])
TEXTS = st.lists(st.tuples(PIECES, st.integers(1, 150)), max_size=12).map(
    lambda runs: "".join(piece * count for piece, count in runs)
)


def passages(text):
    return [text[start:end] for start, end in split_passages(text)]


def test_a_short_text_is_one_passage():
    assert passages("Invoices go out on Fridays.\nAlways.") == ["Invoices go out on Fridays.\nAlways."]


def test_lines_stay_whole_and_neighbours_share_one():
    cut = passages("".join(f"Line {number}. It says little.\n" for number in range(60)))
    assert len(cut) > 2
    assert all(passage.startswith("Line") and passage.endswith("\n") for passage in cut)
    assert all(one.splitlines()[-1] == other.splitlines()[0] for one, other in pairwise(cut))


def test_a_long_line_is_cut_at_sentences_and_a_long_sentence_at_words():
    assert all(passage.endswith("here. ") for passage in passages("A sentence ends here. " * 60))
    assert all(passage.endswith("。") for passage in passages("缓存改成了按租户分片。" * 60))
    assert all(set(passage.split()) == {"words"} for passage in passages("words " * 200))


@given(TEXTS)
def test_passages_are_bounded_and_cover_the_text_in_order(text):
    spans = split_passages(text)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(end - start <= PASSAGE_BYTES for start, end in spans)
    for (start, end), (next_start, next_end) in pairwise(spans):
        assert start < next_start <= end < next_end


def test_dense_text_within_english_gets_passages_that_a_model_reads_whole():
    text = "Plain English line here.\n" * 400 + "昨天把缓存改成了按租户分片。" * 30
    spans = split_passages(text)
    assert max(len(text[start:end].encode()) for start, end in spans) <= PASSAGE_BYTES
    assert spans[-1][1] == len(text)
