"""Describe the machine, without which a timing means little."""

import os
import platform
import re
import subprocess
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


def resident_megabytes(pid: int, *, peak: bool = False) -> float:
    """Only Linux keeps the peak; elsewhere this is the present figure."""
    status = Path(f"/proc/{pid}/status")
    if status.exists():
        kibibytes = re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status.read_text())[0]
    else:
        kibibytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)], text=True)
    return int(kibibytes) * 1024 / 1e6
