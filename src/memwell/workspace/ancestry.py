"""Whether one commit is part of another's history. That never changes, so git is asked only once."""

from contextlib import suppress
from pathlib import Path

_MOST_BYTES = 100_000


def is_ancestor(root: Path, commit: str, head: str, folder: Path) -> bool:
    """Where git cannot be asked, it counts as one, so that nothing is labelled on a guess."""
    if len(commit + head) not in (80, 128) or (commit + head).strip("0123456789abcdef"):
        return True
    answers, known = folder / "ancestry", b""
    with suppress(OSError):
        known = answers.read_bytes()
    yes, no = (f"{commit} {head} {answer}\n".encode() for answer in ("yes", "no"))
    if yes in known or no in known:
        return yes in known
    import subprocess  # Slow to import, and most hook runs never get here.

    command = ["git", "-C", str(root), "merge-base", "--is-ancestor", commit, head]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=1, check=False)
    except (OSError, subprocess.SubprocessError):
        return True
    # Any other code means that git does not have the commit, which a fetch may yet bring.
    if done.returncode in (0, 1):
        with suppress(OSError):
            make_folder(folder)
            with answers.open("ab" if len(known) < _MOST_BYTES else "wb") as file:
                file.write(no if done.returncode else yes)
    return not done.returncode


def make_folder(folder: Path) -> None:
    """It lies in the state folder, which is the user's alone even if this is what creates it."""
    for one in (folder.parent, folder):
        one.mkdir(mode=0o700, exist_ok=True)
