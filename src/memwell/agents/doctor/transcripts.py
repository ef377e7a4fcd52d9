"""Checks that the clients still write their transcripts in formats that Memwell can read."""

from collections.abc import Iterator, Sequence

from memwell.agents.doctor.results import CheckResult
from memwell.agents.setup.machine import Machine
from memwell.clients.core.client import Client
from memwell.clients.core.transcripts import Reading, Transcript
from memwell.errors import MemwellError

_NEWEST = 5
# Of a larger file only the beginning and this much of the end are read.
_MOST_BYTES = 1_000_000
# A session in which nothing was said can be this large, from the client's own instructions.
_SIZEABLE_BYTES = 100_000
# This many sizeable transcripts without a turn are no coincidence.
_SEVERAL = 3
_UPGRADE = "Upgrade Memwell. Until then it learns nothing from those sessions; recall is not affected."


def check_transcripts(machine: Machine, connected: Sequence[Client]) -> Iterator[CheckResult]:
    for client in connected:
        try:
            newest = sorted(client.transcripts(machine.places), key=lambda one: -one.modified)[:_NEWEST]
            if newest:
                yield _check_format(client, newest)
        except (OSError, MemwellError) as error:
            detail = f"Those of {client.title} cannot be read: {error}"
            yield CheckResult("transcripts", "warning", detail, "Check that you may read them, and run this again.")


def _check_format(client: Client, newest: Sequence[Transcript]) -> CheckResult:
    unknown, silent, with_turns = [], [], 0
    for transcript in newest:
        reading = Reading()
        # Positions in a database are not offsets.
        after = max(0, transcript.size - _MOST_BYTES) if transcript.path.suffix == ".jsonl" else 0
        if next(client.turns(transcript, reading, after), None):
            with_turns += 1
        elif not reading.is_understood:
            unknown.append(transcript)
        elif transcript.size >= _SIZEABLE_BYTES:
            silent.append(transcript)
    if odd := unknown or (silent if len(silent) >= _SEVERAL else []):
        detail = f"The format of {client.title} is no longer understood in {len(odd)} of the newest {len(newest)}"
        return CheckResult("transcripts", "warning", f"{detail}, such as {odd[0].path}.", _UPGRADE)
    return CheckResult(
        "transcripts", "ok", f"{client.title}: turns were found in {with_turns} of the newest {len(newest)}."
    )
