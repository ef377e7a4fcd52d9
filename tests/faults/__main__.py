"""Runs the fault harness and prints its counts: python -m tests.faults [--long] [--seed N] [PART ...]"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

PARTS = ("kills", "errors", "power", "crowd", "backups", "restarts", "disconnects", "soak")


def run(part, seed, long):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        _move_in(folder / "home")
        try:
            counts = importlib.import_module(f"tests.faults.{part}").run(folder, Random(seed), long)
        finally:
            os.chdir(folder.parent)
    print(json.dumps({"part": part, "seed": seed, "cpu seconds": round(sum(os.times()[:4]))} | counts), flush=True)


def _move_in(home):
    """Only the model cache is shared with the machine."""
    from huggingface_hub.constants import HF_HOME

    for name in [name for name in os.environ if name.startswith(("MCP_", "CLAUDE_"))]:
        del os.environ[name]
    home.mkdir()
    os.environ.update(HF_HOME=HF_HOME, HOME=str(home), USERPROFILE=str(home), CLAUDE_CONFIG_DIR=str(home / ".claude"))
    os.chdir(home)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--long", action="store_true", help="1,000 kills, every fault point and 100,000 calls")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    if len(given.parts) == 1:
        return run(given.parts[0], given.seed, given.long)
    # Each part has a process of its own, since they fork, replace the disk and measure memory.
    command = [sys.executable, "-m", "tests.faults", f"--seed={given.seed}", *["--long"] * given.long]
    return max(abs(subprocess.call([*command, part])) for part in given.parts or PARTS)


if __name__ == "__main__":
    sys.exit(main())
