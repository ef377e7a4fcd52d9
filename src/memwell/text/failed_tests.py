"""The tests that failed, and their files, from the output of pytest, unittest, jest, vitest, go test or cargo."""

import re
from typing import NamedTuple

_MOST = 20
_COLOURS = r"\x1b\[[\d;]*m"
_SIGNS = ("FAIL", "ERROR", "panicked", "●", "✕", "×", "not ok", "___", "_test.go:")
# `test` is a name, which may have its class or module before it. `title` is a sentence.
_LINES = (
    r"(?:FAILED|ERROR)(?: collecting)? (?P<file>[^:]+?\.py)(?:::(?P<test>[\w:]+)|\s|$)",
    r"^(?P<file>[^:]+\.py)::(?P<test>[\w:]+).* (?:FAILED|ERROR)",
    r"^_{3,} (?:ERROR at \w+ of )?(?P<test>[\w.]+)(?:\[.*\])? _{3,}",
    r"^(?:FAIL|ERROR): (?P<test>\w+) \(",
    r"^--- FAIL: (?P<test>\w+)",
    r"^test (?P<test>[\w:]+) .*\.\.\. FAILED",
    r"^thread '(?P<test>[\w:]+)'.* panicked at (?P<file>[^\s:]+\.rs)",
    r"^FAIL +(?:\S+ +)??(?P<file>\S+\.[cm]?[jt]sx?)\b(?: > (?P<title>.+))?",
    r"^(?:[●✕×]|not ok \d+ -) (?P<title>.+?)(?: \(?\d+ ?ms\)?)?$",
)
_GO_FILE = r"^(?P<file>\S+_test\.go):\d+:"
_ROUTINE = (
    "test result:",
    "error: test failed",
    "assertion `left",
    "Test Suites:",
    "Tests:",
    "Ran all test",
    "note: run with",
    "note: Some details",
    "FAIL\t",
    "=== RUN",
)
_JEST_HEADINGS = ("Test suite failed to run", "Console")


class Failed(NamedTuple):
    # Names and titles that are distinct enough to stand for one test.
    tests: list[str]
    # As the tool printed them, which is from its own working folder.
    files: list[str]


def failed_in(output: str) -> Failed:
    lines = [line.strip()[:400] for line in output.splitlines() if any(sign in line for sign in _SIGNS)]
    tests: list[str] = []
    files: list[str] = []
    for line in lines:
        found = _match(line)
        parts = found.groupdict("") if found else {}
        tests += _names(parts.get("test", "")) + _titles(parts.get("title", ""))
        files.append(parts.get("file", ""))
    files += _go_files(output) if "--- FAIL" in output else []
    files = [file.replace("\\", "/") for file in dict.fromkeys(files) if file]
    return Failed(list(dict.fromkeys(tests))[:_MOST], files[:_MOST])


def message_in(line: str) -> str:
    """The line without what a test runner says of any failure. To share such words with a note is no quotation."""
    line = line.strip()
    if line.startswith(_ROUTINE) or (line.startswith("=") and (" passed" in line or " test s" in line)):
        return ""
    found = _match(line) if any(sign in line for sign in _SIGNS) else None
    return line.partition(" - ")[2] if found and not found.groupdict().get("title") else line


def _match(line: str) -> re.Match[str] | None:
    line = re.sub(_COLOURS, "", line).strip() if "\x1b" in line else line
    return next(filter(None, (re.search(pattern, line) for pattern in _LINES)), None)


def _names(test: str) -> list[str]:
    """The test's own name and its class's. One that is an ordinary word needs its module before it."""
    *owners, name = test.replace(".", "::").split("::")
    classes = [owner for owner in owners if owner.startswith("Test") and owner != "Test"]
    if "_" in name or not name[1:].islower():
        return [name, *classes] if name else []
    return [f"{owners[-1]}::{name}"] if owners else []


def _titles(title: str) -> list[str]:
    """With its suites, and without. One of fewer than three words is common speech."""
    parts = title.replace(" > ", " › ").split(" › ")
    titles = [" ".join(parts), parts[-1]]
    return [one for one in titles if len(one.split()) >= 3 and one not in _JEST_HEADINGS]


def _go_files(output: str) -> list[str]:
    """Go also names the file of what a passing test logs, with `-v` before its verdict."""
    files: list[str] = []
    pending: list[str] = []
    has_failed = False
    for line in map(str.strip, output.splitlines()):
        if line.startswith(("--- ", "=== RUN")):
            has_failed = line.startswith("--- FAIL")
            files += pending if has_failed else []
            pending = []
        elif found := re.match(_GO_FILE, line[:400]):
            (files if has_failed else pending).append(found["file"])
    return files
