"""Whether a parser's processor time grows in step with its input. It needs POSIX timers."""

import gc
import random
import signal
import time

SIZE = 1_000
# Eight times the input takes 8 times as long if growth is linear, and 64 times if it is quadratic.
WORST_RATIO = 20
NOISE_SECONDS = 0.008
PATIENCE_SECONDS = 4


class Late(BaseException):
    """Not an `Exception`, which a reader might catch."""


def pumps(target):
    """A start, what is repeated, and an end: first stretches of the sample in place, then each piece anywhere."""
    tokens, chance = target.tokens, random.Random(0)
    alone = [("", piece, "!") for piece in target.pieces]
    alone += [("", unit, "") for unit in (target.sample, *target.sample.splitlines(keepends=True))]
    stretches, inserted = [], []
    for at in range(len(tokens)):
        start, rest = "".join(tokens[:at]), "".join(tokens[at:])
        stretches += [(start, "".join(tokens[at : at + n]), end) for n in (1, 2, 3, 5, 8) for end in (rest, "!")]
        inserted += [(start, piece, end) for piece in target.pieces for end in (rest, "!")]
    chance.shuffle(stretches)
    chance.shuffle(inserted)
    mixed = [pump for pair in zip(stretches, inserted, strict=False) for pump in pair]
    return list(dict.fromkeys([*alone, *mixed, *inserted]))


def _late(*_):
    raise Late


def seconds(target, pump, size):
    start, unit, end = pump
    data = (start + unit * (size // len(unit) + 1) + end).encode()
    signal.signal(signal.SIGPROF, _late)
    gc.disable()
    began = time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_PROF, PATIENCE_SECONDS)
        target.run(data)
    except Late:
        return PATIENCE_SECONDS
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        gc.enable()
    return time.thread_time() - began


def fault(target, pump):
    """What is wrong, if anything. A suspicion must hold at a larger size too, since timing is noisy."""
    for size in (SIZE, 4 * SIZE):
        long = seconds(target, pump, 8 * size)
        if long < NOISE_SECONDS:
            return None
        short = seconds(target, pump, size)
        if long < min(WORST_RATIO * short, PATIENCE_SECONDS):
            return None
    return f"{short:.3f} s at {size:,} characters and {long:.3f} s at {8 * size:,}"


def check(name, target, budget):
    """Try pumps for `budget` seconds of processor time, and tell whether all were linear."""
    target.run(target.sample.encode())
    deadline, every, tried, faults = time.thread_time() + budget, pumps(target), 0, 0
    for pump in every:
        if time.thread_time() > deadline:
            break
        tried += 1
        try:
            found = fault(target, pump)
        except Exception as error:  # noqa: BLE001 - a crash is a finding, and the other pumps still count
            found = repr(error)[:200]
        if found:
            faults += 1
            print(f"{name}: {pump[0][-40:]!r} + {pump[1]!r} * n + {pump[2][:10]!r}: {found}", flush=True)
    print(f"{name}: {tried} of {len(every)} pumps tried, {faults} faults", flush=True)
    return not faults
