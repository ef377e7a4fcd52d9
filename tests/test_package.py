import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import memwell

PYPROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))

HOOK_PATH = """
import importlib, pkgutil, sys
import memwell.log, memwell.workspace.projects, memwell.records, memwell.retrieval.keywords, memwell.settings
import memwell.storage, memwell.text

for package in (memwell.storage, memwell.text):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if module.name not in ("memwell.storage.centres", "memwell.storage.sqlite.bit_matrix"):
            importlib.import_module(module.name)
print(*sys.modules)
"""


def test_the_public_names():
    assert memwell.__all__ == [
        "InvalidInput",
        "Memwell",
        "MemwellError",
        "ModelError",
        "NotFound",
        "NotPermitted",
        "StorageError",
        "VersionConflict",
    ]
    assert all(hasattr(memwell, name) for name in memwell.__all__)


def test_the_public_methods():
    methods = {name for name in vars(memwell.Memwell) if not name.startswith("_")}
    tools = {"store", "search", "related", "get", "list", "versions", "stats", "update", "delete", "ingest"}
    assert methods == tools | {"forget", "restore", "call", "embed_waiting", "close"}


def test_every_dependency_is_capped():
    project = PYPROJECT["project"]
    groups = [
        PYPROJECT["build-system"]["requires"],
        project["dependencies"],
        *project["optional-dependencies"].values(),
    ]
    others = [requirement for group in groups for requirement in group if not requirement.startswith("memwell[")]
    assert [requirement for requirement in others if not re.search(r"<\d", requirement.partition(";")[0])] == []


def test_the_hook_path_loads_nothing_heavy():
    modules = set(subprocess.check_output([sys.executable, "-c", HOOK_PATH], text=True).split())
    assert "memwell.storage.sqlite.database" in modules
    assert not modules & {"numpy", "pydantic", "mcp"}


def test_the_model_runtime_keeps_no_telemetry(tmp_path):
    variables = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path), "SYSTEMROOT": os.environ.get("SYSTEMROOT", "")}
    subprocess.run([sys.executable, "-c", "import memwell.inference.network"], env=variables, check=True)
    assert list(tmp_path.iterdir()) == []
