import json
from contextlib import closing

import pytest

from memwell import InvalidInput, Memwell, StorageError
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource

LIMIT = '{"vault": {"egress": {"max_access_level": "public"}}}'
BROKEN_LIMITS = [
    ('{"vault": {"egress": {"max_access_level": "public"},}}', "line 1, column"),
    ("", "line 1, column 1"),
    ('{"vault": {"egress": {"max_access_level": "pubic"}}}', "max_access_level must be one of"),
    ('{"vault": {"egress": {"max_acess_level": "public"}}}', "max_acess_level is not a setting"),
    ('{"vault": {"egress": {"maxAccessLevel": "public"}}}', "maxAccessLevel is not a setting"),
    ('{"vault": {"max_access_level": "public"}}', "vault.max_access_level is not a setting"),
    ('{"vault.egress.max_access_level": "public"}', "is not a setting"),
    ('{"vault": {"egress": "public"}}', "vault.egress must be an object"),
    ('{"vault": {"egress": {"deny_globs": [1]}}}', "deny_globs must be"),
    ('{"vault": {"write_through": "never"}}', "write_through must be"),
    ('{"vault": {"egress": {"max_access_level": "public"}}, "vault": {}}', '"vault" twice'),
]


def texts(folder):
    return "".join(file.read_text() for file in folder.rglob("*.md"))


@pytest.mark.parametrize(("broken", "place"), BROKEN_LIMITS)
def test_nothing_reaches_a_vault_until_the_file_is_fixed(address, configure, tmp_path, monkeypatch, broken, place):
    vault, config = tmp_path / "shop", configure()
    monkeypatch.setenv("MCP_VAULT_PATH", str(vault))
    where = {"scope": "project", "namespace": "shop"}
    with Memwell(address) as memory:
        memory.store("Builds run on Linux", access_level="public", **where)
    mirrored = texts(vault)
    config.write_text(broken)
    with Memwell(address) as memory:
        memory.store("Lunch is at noon", access_level="public", **where)
        warnings = " ".join(memory.store("Salaries rise in May", access_level="restricted", **where)["warnings"])
        assert str(config) in warnings
        assert place in warnings
        with pytest.raises(InvalidInput, match=place):
            memory.call("memory_export_vault", vault_path=str(vault))
        assert texts(vault) == mirrored

        config.write_text(LIMIT)
        memory.store("Invoices go out monthly", access_level="public", **where)
    assert "Lunch" in texts(vault)
    assert "Salaries" not in texts(vault)


@pytest.mark.parametrize(
    "broken",
    ['{"storage": {"db_path": "own.db",}}', '{"storage": {"db_path": 5}}', '{"storage": {"dbPath": "a"}}', None],
)
@pytest.mark.parametrize("owner", [".", "shop"])
def test_no_other_database_is_used(home, broken, owner):
    config = home / owner / ".mcp-memory" / "config.json"
    config.parent.mkdir(parents=True)
    if broken:
        config.write_text(broken)
    else:
        config.mkdir()
    with closing(Runtime(SettingsSource(cwd=home / owner))) as runtime:
        for _ in range(2):
            with pytest.raises(StorageError, match=r"config\.json"):
                runtime.call("memory_store", {"content": "Lunch is at noon"})
        assert list(home.rglob("*.db")) == []
        (config.unlink if broken else config.rmdir)()
        config.write_text(json.dumps({"storage": {"db_path": "own.db"}}))
        runtime.call("memory_store", {"content": "Lunch is at noon"})
    assert list(home.rglob("*.db")) == [home / owner / "own.db"]


@pytest.mark.parametrize("broken", [{"defaults": {"namespace": 5}}, {"defaults": {"scope": "x"}}, {"projects": {}}])
def test_no_other_namespace_is_used(address, configure, broken):
    configure(**broken)
    with Memwell(address) as memory:
        with pytest.raises(InvalidInput, match="Nothing was stored"):
            memory.store("Lunch is at noon")
        memory.store("Lunch is at noon", scope="project", namespace="shop")
        assert memory.list(namespace="shop")["total"] == 1


def test_keys_of_other_programs_are_still_ignored(configure):
    configure(_vault={"path": "old"}, sharing={"mode": "solo"}, vault={"auto_sync": True}, project_name="shop")
    assert SettingsSource().current().problems == ()
