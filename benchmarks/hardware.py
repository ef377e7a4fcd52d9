"""Describe the machine, without which a timing means little."""

import os
import platform
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path


def describe() -> dict[str, str | int | None]:
    return {
        "processor": _processor(),
        # A container may be allowed fewer cores than its host has.
        "cores": len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        **{package: version(package) for package in ("memwell", "onnxruntime", "apsw", "sqlite-vec")},
    }


def in_words(machine: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in machine.items())


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists() and (name := re.search(r"model name\s*: (.+)", cpuinfo.read_text())):
        return name[1]
    return platform.processor() or platform.machine()
