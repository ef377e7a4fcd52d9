"""Memwell as a user gets it: built from this tree, and installed in an environment of its own."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock


class Installed(NamedTuple):
    programs: Path
    packages: Path


def installed(tmp_path_factory):
    """It is built once in a test run, and parallel workers share it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "installed"
    paths = sysconfig.get_paths("venv", vars={"base": str(folder), "platbase": str(folder)})
    found = Installed(Path(paths["scripts"]), Path(paths["purelib"]))
    with FileLock(folder.with_suffix(".lock")):
        if not (found.packages / "memwell").is_dir():
            venv.create(folder, symlinks=os.name != "nt")
            # The libraries are borrowed through a file and not a variable, which clients would strip.
            libraries = [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
            (found.packages / "libraries.pth").write_text("\n".join(libraries), encoding="utf-8")
            flags = "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"
            command = [found.programs / "python", "-m", "pip", "install", *flags, Path(__file__).parents[2]]
            subprocess.run(command, check=True)
    return found
