"""Setting a process up for a long life of many calls at once."""

import ctypes
import gc
import platform
import sys

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call it before threads start.

    glibc gives each thread a heap of its own, and what is freed in one is of no use to the others. Calls move from
    thread to thread, so each heap in turn would grow to hold a model's buffers and a connection's cache.
    """
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def spare_the_collector() -> None:
    """What start-up made is there to stay, and a call's few thousand objects are mostly gone when it ends."""
    gc.freeze()
    gc.set_threshold(20_000)
