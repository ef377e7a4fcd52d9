"""Invent Claude Code transcripts, the same ones for the same seed.

Three quarters of their bytes are what tools printed. The rest is what was said, the calls, and each record's envelope.
"""

import json
import os
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any
from uuid import UUID

from benchmarks.workload import Subject, Workload

OUTPUT_SHARE = 0.75
FAILING_SHARE = 0.2
PROJECTS = ("project", "billing", "gateway", "website", "mobile", "tools")

_START = datetime(2026, 1, 5, tzinfo=UTC)
_COMMANDS = (
    "uv run pytest tests/test_{word}.py -x -k {other}",
    "npm run build -- {name}",
    "git diff --stat HEAD~{number} -- {path}",
    "rg -n '{name}' src | head -{number}",
    "docker compose logs --tail {number} {word}",
    "curl -s http://localhost:8{number:03}/api/{word}/{other} | jq .",
    "cargo test {word}::{other}",
)
_LINES = (
    '  File "{path}", line {number}, in {word}_{other}',
    "    {word} = self.{other}({name}, timeout={number})",
    "{path}:{number}: {word} {other} {name}",
    "2026-01-05T10:{number:02}:07Z INFO {word}.{other} request_id={hash} took {number}ms",
    "tests/test_{word}.py::test_{other}_{word} PASSED [{number}%]",
)
_ERRORS = (
    "ModuleNotFoundError: No module named '{word}_{other}'",
    "{path}({number},7): error TS2{number:03}: Property '{word}' does not exist on type '{name}'.",
    "FAILED tests/test_{word}.py::test_{other} - KeyError: '{name}'",
)


def write(home: Path, size: int, seed: int, speech: int = 1) -> Counter[str]:
    """Fill `home` with about `size` bytes. Returns the bytes of `all`, `output` and `said`, and the `sessions`."""
    writer = _Writer(seed, speech)
    for name in PROJECTS:
        (home / name / ".git").mkdir(parents=True, exist_ok=True)
        (home / name / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    while (left := size - writer.counts["all"]) > 0:
        writer.session(home, min(left, int(writer.random.lognormvariate(12.5, 1.2))))
    return writer.counts


class _Writer:
    def __init__(self, seed: int, speech: int) -> None:
        self._wordiness = speech
        self.random = Random(f"{seed} transcripts")
        self.counts = Counter[str]()
        self._notes = Workload(seed).stream("transcripts")
        self._time = _START

    def session(self, home: Path, size: int) -> None:
        folder, session = home / self.random.choice(PROJECTS), self._uuid()
        path = home / ".claude" / "projects" / folder.name / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        shared = {"isSidechain": False, "cwd": str(folder), "sessionId": session, "gitBranch": "main"}
        end = self.counts["all"] + size
        with path.open("w", encoding="utf-8") as file:
            while self.counts["all"] < end:
                for role, content in self._exchange(folder):
                    self._time += timedelta(seconds=self.random.randint(1, 40))
                    own = {"type": role, "uuid": self._uuid(), "timestamp": self._time.isoformat()}
                    record = shared | own | {"message": {"role": role, "content": [content]}}
                    self.counts["all"] += file.write(json.dumps(record, separators=(",", ":")) + "\n")
        os.utime(path, (self._time.timestamp(),) * 2)
        self._time += timedelta(hours=2)
        self.counts["sessions"] += 1

    def _exchange(self, folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
        subject, _ = next(self._notes)
        yield "user", self._speech(1)
        for _ in range(self.random.randint(1, 5)):
            if self.random.random() < 0.5:
                yield "assistant", self._speech(1)
            tool = self.random.choice(("Bash", "Bash", "Read", "Edit"))
            command = self._filled(self.random.choice(_COMMANDS), subject)
            given = {"command": command} if tool == "Bash" else {"file_path": str(folder / self._path(subject))}
            call = f"toolu_{self.random.getrandbits(96):x}"
            yield "assistant", {"type": "tool_use", "id": call, "name": tool, "input": given}
            has_failed = tool == "Bash" and self.random.random() < FAILING_SHARE
            output = self._output(subject, has_failed=has_failed)
            yield "user", {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": has_failed}
        yield "assistant", self._speech(self.random.choice((1, 2, 3, 5, 12)))

    def _speech(self, paragraphs: int) -> dict[str, Any]:
        text = "\n\n".join(next(self._notes)[1].text for _ in range(paragraphs * self._wordiness))
        self.counts["said"] += len(text)
        return {"type": "text", "text": text}

    def _output(self, subject: Subject, *, has_failed: bool) -> str:
        """It is about as long as it takes to keep the share of output."""
        owed = (OUTPUT_SHARE * self.counts["all"] - self.counts["output"]) / (1 - OUTPUT_SHARE)
        count = max(1, int(owed * self.random.uniform(0.2, 1.8) / 55))
        # The archive keeps only what failed, so other output may repeat itself, which is quicker to write.
        distinct = count if has_failed else min(count, 5)
        lines = [self._filled(self.random.choice(_LINES), subject) for _ in range(distinct)] * (count // distinct)
        if has_failed:
            lines = ["Exit code 1", *lines, self._filled(self.random.choice(_ERRORS), subject)]
        output = "\n".join(lines)
        self.counts["output"] += len(json.dumps(output))
        return output

    def _filled(self, template: str, subject: Subject) -> str:
        random = self.random
        return template.format(
            word=subject.words.draw(random),
            other=subject.words.draw(random),
            name=subject.identifiers.draw(random),
            path=self._path(subject),
            number=random.randint(1, 59),
            hash=f"{random.getrandbits(48):012x}",
        )

    def _path(self, subject: Subject) -> str:
        return f"src/{subject.words.draw(self.random)}/{subject.words.draw(self.random)}.py"

    def _uuid(self) -> str:
        return str(UUID(int=self.random.getrandbits(128), version=4))
