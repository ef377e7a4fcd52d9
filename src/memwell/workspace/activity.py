"""Which of a project's files are being worked on, as far as git can say at once."""

import os
import subprocess
from pathlib import Path

_SECONDS = 0.5
_MOST_FILES = 60
_BRANCH_COMMITS, _LATEST_COMMITS = 20, 3
_LATEST_SINCE = "14.days.ago"
# A commit that touches more, such as a reformatting, says nothing about the work at hand.
_SWEEPING = 40
_TRUNKS = ("main", "master", "develop", "trunk")


def is_trunk(branch: str | None) -> bool:
    return branch is None or branch in _TRUNKS


def changed_files(root: Path) -> list[str]:
    """Those that are edited, staged or new, as paths from `root`. A renamed file is there under both names."""
    # Unlike `status` and `diff`, these two never write the index, and they give paths from the folder.
    staged = _git(root, "diff-index", "--cached", "--name-only", "--relative", "-z", "HEAD", "--")
    edited = _git(root, "ls-files", "--modified", "--others", "--exclude-standard", "-t", "-z")
    # Each has a tag: `C` for changed, and `?` for new. New files come last, since there may be thousands.
    tagged = sorted(filter(None, edited.split("\0")), key=lambda entry: entry.startswith("?"))
    paths = [*staged.split("\0"), *(entry[2:] for entry in tagged)]
    return list(dict.fromkeys(filter(None, paths)))[:_MOST_FILES]


def committed_files(root: Path, branch: str | None) -> list[str]:
    """Those of the branch's own commits, or on a trunk of the latest ones. The newest come first."""
    if is_trunk(branch):
        commits = [f"--max-count={_LATEST_COMMITS}", f"--since={_LATEST_SINCE}", "HEAD"]
    else:
        trunks = [f"refs/{place}/{name}" for place in ("heads", "remotes/origin") for name in _TRUNKS]
        commits = [f"--max-count={_BRANCH_COMMITS}", "--ignore-missing", "HEAD", "--not", *trunks]
    # A first commit holds the whole project, and a merge the work of others.
    options = ["--min-parents=1", "--max-parents=1", "--no-renames", "--no-show-signature", "--relative"]
    log = _git(root, "log", *options, "--name-only", "-z", "--format=%x01", *commits, "--")
    paths: list[str] = []
    for commit in log.split("\x01"):
        files = [name.lstrip("\n") for name in commit.split("\0") if name.strip()]
        paths += files if len(files) <= _SWEEPING else ()
    return list(dict.fromkeys(paths))[:_MOST_FILES]


def diff(root: Path, commit: str, path: str) -> str:
    """The hunks that lead from a commit to the file as it is now. Empty if git cannot tell."""
    if not commit or commit.strip("0123456789abcdef"):
        return ""
    text = _git(root, "diff-index", "--patch", "--no-ext-diff", "--no-textconv", commit, "--", f":(literal){path}")
    return text[text.find("\n@@") + 1 :] if "\n@@" in text else ""


def _git(root: Path, *arguments: str) -> str:
    """Empty where git is missing, slow or has no repository: the files are only a hint."""
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(root), *arguments]
    # A server's own environment may point git at another repository.
    elsewhere = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environ = {name: value for name, value in os.environ.items() if name not in elsewhere}
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, env=environ, check=False
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace")
