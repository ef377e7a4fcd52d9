import re
from collections import Counter

from benchmarks.workload import Workload


def test_the_seed_decides_the_notes_and_queries():
    one, same, other = Workload(1), Workload(1), Workload(2)
    notes = one.notes(20)
    assert same.notes(30)[:20] == notes != other.notes(20)
    assert one.queries(20, notes) == same.queries(20, notes)
    assert not set(one.notes(20, stream="store")) & set(notes)


def test_notes_have_a_few_common_words_and_a_long_tail():
    texts = [note.text for note in Workload(0).notes(2000)]
    counts = Counter(re.findall(r"\w+", " ".join(texts).lower()))
    assert len(set(texts)) == len(texts)
    assert counts.most_common(1)[0][0] == "the"
    assert len(counts) > 5000
    assert sum(count == 1 for count in counts.values()) > len(counts) / 3
