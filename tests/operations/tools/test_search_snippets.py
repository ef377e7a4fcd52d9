from hypothesis import given, settings
from hypothesis import strategies as st

from memwell.text.passages import MAX_CHARACTERS, snippet, split_passages

words = st.sampled_from(["a ", "retry ", "configuration ", "done. ", "line\n", "naïve\t", "缓存 "])


def test_a_short_memory_comes_whole():
    content = "word " * 80
    assert snippet(content, (100, 150)) == content


@settings(max_examples=40)
@given(st.lists(words, min_size=1, max_size=12), st.integers(401, 1500))
def test_a_snippet_shows_its_passage_in_whole_words_and_marks_each_cut(pattern, length):
    content = "".join(f"{number}{pattern[number % len(pattern)]}" for number in range(length // 4))
    for start, end in split_passages(content):
        shown = snippet(content, (start, end))
        text = shown.strip("…")
        assert len(shown) <= MAX_CHARACTERS
        assert content[start:end].strip() in text
        assert set(text.split()) <= set(content.split())
        assert shown.startswith("…") != content.startswith(text)
        assert shown.endswith("…") != content.rstrip().endswith(text.rstrip())


def test_text_without_spaces_is_cut_all_the_same():
    content = "缓存" * 1000
    assert all(0 < len(snippet(content, span)) <= MAX_CHARACTERS for span in split_passages(content))
