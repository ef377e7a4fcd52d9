import random

import pytest

from tests.parsers.targets import TARGETS

ROUNDS = 150
# These build and open a whole file each time.
FEWER_ROUNDS = dict.fromkeys(("docx", "xlsx", "pptx"), 25)


def mutated(target, rng):
    tokens, pieces = target.tokens, target.pieces
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        at = rng.randrange(len(tokens) + 1)
        piece = rng.choice(rng.choice([pieces, target.extras or pieces]))
        tokens[at : at + rng.choice([0, 1, 1, 3])] = [piece * rng.choice([0, 1, 1, 1, 2, 50])]
    data = "".join(tokens).encode()
    at = rng.randrange(len(data) + 1)
    return rng.choices([data, data[:at], data[:at] + rng.randbytes(2) + data[at:]], [8, 1, 1])[0]


@pytest.mark.parametrize("name", TARGETS)
def test_the_sample_is_read_and_changes_to_it_keep_the_invariant_or_are_refused(name):
    target, rng = TARGETS[name], random.Random(name)
    target.read(target.sample.encode())
    for data in [b"", *(mutated(target, rng) for _ in range(FEWER_ROUNDS.get(name, ROUNDS)))]:
        try:
            target.run(data)
        except Exception as error:
            error.add_note(f"The input was {data!r}")
            raise
