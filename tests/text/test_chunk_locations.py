import pytest

from memwell.text.chunks import located_chunks

TEXT = "Drain the queue before a restart."


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"{TEXT}\n\n# A\n{TEXT}\n### B ##\n{TEXT}\n## C\n{TEXT}\n# D\n{TEXT}", [None, "A", "A > B", "A > C", "D"]),
        (f"\n\nGuide\n=====\n{TEXT}\n\nC#\n---\n{TEXT}", ["Guide", "Guide > C#"]),
        (f"# A\n\n## B\n\n{TEXT}", ["A > B"]),
        (f"# Page 1\n\nHi\n\n# Page 2\n\n{TEXT}", ["Page 1; Page 2"]),
        (f"# A\n\n```sh\n# a comment\n```\n\n{TEXT}", ["A"]),
        ("# A\n\n" + f"{TEXT}\n\n" * 4, ["A", "A"]),
    ],
)
def test_a_chunk_is_located_by_the_headings_above_it(content, expected):
    assert [chunk.location for chunk in located_chunks(content, "markdown", 100, 20)] == expected


def test_a_comment_in_code_is_no_location():
    assert located_chunks(f"# {TEXT}\nrestart()", "code", 100, 0)[0].location is None
