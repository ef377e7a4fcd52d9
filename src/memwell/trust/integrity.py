"""Hashes that show whether a set of memories has changed. Unlike a signature, anyone can recompute them."""

import hashlib
from collections.abc import Iterable

from memwell.records import Memory

# The hash format trims what JavaScript counts as white space, which is not the same as in Python.
WHITESPACE = "\t\n\v\f\r \u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))


def memory_hash(memory: Memory) -> str:
    parts = (memory.id, memory.scope, memory.access_level, memory.content.rstrip(WHITESPACE))
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def combined_hash(leaves: Iterable[str]) -> str:
    return hashlib.sha256("".join(f"{one}\n" for one in sorted(leaves)).encode()).hexdigest()
