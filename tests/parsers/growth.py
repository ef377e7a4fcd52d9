"""Whether a parser's processor time grows in step with its input. It needs POSIX timers."""

import gc
import random
import signal
import time

SIZE = 1_000
# Eight times the input takes 8 times as long if growth is linear, and 64 times if it is quadratic.
WORST_RATIO = 20
NOISE_SECONDS = 0.008
TIMEOUT_SECONDS = 4


class TimedOut(BaseException):
    """Not an `Exception`, which a reader might catch."""


def patterns(target):
    """Inputs that can be grown, as (prefix, repeated part, suffix). Parts of the sample or single pieces repeat."""
    tokens, rng = target.tokens, random.Random(0)
    alone = [("", piece, "!") for piece in target.pieces]
    alone += [("", unit, "") for unit in (target.sample, *target.sample.splitlines(keepends=True))]
    stretches, inserted = [], []
    for at in range(len(tokens)):
        start, rest = "".join(tokens[:at]), "".join(tokens[at:])
        stretches += [(start, "".join(tokens[at : at + n]), end) for n in (1, 2, 3, 5, 8) for end in (rest, "!")]
        inserted += [(start, piece, end) for piece in target.pieces for end in (rest, "!")]
    rng.shuffle(stretches)
    rng.shuffle(inserted)
    mixed = [pattern for pair in zip(stretches, inserted, strict=False) for pattern in pair]
    return list(dict.fromkeys([*alone, *mixed, *inserted]))


def _time_out(*_):
    raise TimedOut


def seconds(target, pattern, size):
    start, unit, end = pattern
    data = (start + unit * (size // len(unit) + 1) + end).encode()
    signal.signal(signal.SIGPROF, _time_out)
    gc.disable()
    began = time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_PROF, TIMEOUT_SECONDS)
        target.run(data)
    except TimedOut:
        return TIMEOUT_SECONDS
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        gc.enable()
    return time.thread_time() - began


def fault(target, pattern):
    """What is wrong, if anything. A suspicion must hold at a larger size too, since timing is noisy."""
    for size in (SIZE, 4 * SIZE):
        long = seconds(target, pattern, 8 * size)
        if long < NOISE_SECONDS:
            return None
        short = seconds(target, pattern, size)
        if long < min(WORST_RATIO * short, TIMEOUT_SECONDS):
            return None
    return f"{short:.3f} s at {size:,} characters and {long:.3f} s at {8 * size:,}"


def check(name, target, budget):
    """Try patterns for `budget` seconds of processor time, and tell whether all were linear."""
    target.run(target.sample.encode())
    deadline, every, tried, faults = time.thread_time() + budget, patterns(target), 0, 0
    for pattern in every:
        if time.thread_time() > deadline:
            break
        tried += 1
        try:
            found = fault(target, pattern)
        except Exception as error:  # noqa: BLE001 - a crash is a finding, and the other patterns still count
            found = repr(error)[:200]
        if found:
            faults += 1
            print(f"{name}: {pattern[0][-40:]!r} + {pattern[1]!r} * n + {pattern[2][:10]!r}: {found}", flush=True)
    print(f"{name}: {tried} of {len(every)} patterns tried, {faults} faults", flush=True)
    return not faults
