import importlib
import pkgutil
from contextlib import closing

from memwell import operations
from memwell.cli.app import COMMANDS
from memwell.operations.core.caller import Caller
from memwell.operations.core.registry import DECLARED
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource
from memwell.workspace import Workspace
from memwell.workspace.projects import Project


def test_every_declared_command_exists():
    for module in pkgutil.walk_packages(operations.__path__, "memwell.operations."):
        importlib.import_module(module.name)
    declared = {operation.offer.command for operation in DECLARED if operation.offer.command}
    assert {"import", "backup", "keys create", "search"} <= declared
    assert declared <= {name for group in COMMANDS.values() for name in group}


def test_one_runtime_answers_callers_in_different_projects(address, tmp_path):
    callers = {}
    for name in ("shop", "blog"):
        root = tmp_path / name
        root.mkdir()
        (root / "app.py").write_text(f"NAME = {name!r}\n")
        callers[name] = Caller(workspace=Workspace(Project(root, name, None, str(root), None), (name, None)))
    with closing(Runtime(SettingsSource(db_path=address))) as runtime:
        ids = {}
        for name, caller in callers.items():
            memory = runtime.call("memory_store", {"content": f"How {name} starts.", "files": ["app.py"]}, caller)[
                "memory"
            ]
            assert memory["namespace"] == name
            ids[name] = memory["id"]
        (tmp_path / "shop" / "app.py").unlink()
        found = {name: runtime.call("memory_get", {"id": ids[name]}, caller) for name, caller in callers.items()}
        assert (found["shop"]["code_status"], found["blog"]["code_status"]) == ("gone", "unchanged")
