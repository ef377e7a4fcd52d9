import os
import time
from datetime import datetime

import pytest

from memwell.agents import nightly
from memwell.settings import SettingsSource
from tests.support.desk import desk

__all__ = ["desk"]


def installed_at(desk, moment, *flags):
    desk.init("--no-register", *flags)
    os.utime(nightly.schedule_file(desk.home), (moment, moment))


def test_nothing_starts_without_a_schedule_or_right_after_init(desk):
    assert nightly.catch_up(SettingsSource()) is None
    desk.init("--no-register")
    assert nightly.catch_up(SettingsSource()) is None


@pytest.mark.parametrize(("now", "is_due"), [("02 14:59", False), ("02 15:00", True), ("03 02:00", True)])
def test_a_run_is_due_once_a_scheduled_time_has_passed(desk, now, is_due):
    installed_at(desk, datetime.fromisoformat("2026-03-02 03:01").timestamp(), "--schedule", "03:00,15:00")
    moment = datetime.fromisoformat(f"2026-03-{now}").timestamp()
    assert nightly.is_overdue(SettingsSource().current(), nightly.installed(desk.home), moment) == is_due


def test_an_overdue_run_is_caught_up_once_on_the_users_database(desk, monkeypatch):
    installed_at(desk, time.time() - 2 * 86_400)
    monkeypatch.setenv("MCP_MEMORY_DB_PATH", str(desk.project / "other.db"))
    assert desk("consolidate").code == 0
    assert nightly.catch_up(SettingsSource()).wait(90) == 0
    assert "Consolidation complete" in nightly.log_file(desk.home).read_text()
    assert (desk.home / ".mcp-memory/memory.db").exists()
    assert nightly.catch_up(SettingsSource()) is None


def test_one_run_at_a_time(desk):
    settings = SettingsSource().current()
    assert (desk("consolidate", "--dry-run").code, nightly.last_run(settings)) == (0, None)
    with nightly.alone(settings):
        assert desk("consolidate").failed_with("Another")
    assert (desk("consolidate").code, nightly.last_run(settings).outcome) == (0, "ok")


@pytest.mark.parametrize(("arguments", "server"), [([], "mcp.stdio"), (["serve"], "http.server")])
def test_both_servers_catch_up(desk, monkeypatch, arguments, server):
    steps = []
    monkeypatch.setattr(nightly, "catch_up_soon", steps.append)
    monkeypatch.setattr(f"memwell.{server}.serve", lambda source, *_, **__: steps.append(source))
    assert (desk(*arguments).code, len(steps)) == (0, 2)


def test_the_job_finds_the_models_where_init_did(desk, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(desk.home / "models"))
    desk.init("--no-register")
    service = desk.home / ".config/systemd/user/memwell-consolidate.service"
    assert f'Environment="HF_HOME={desk.home / "models"}"' in service.read_text(encoding="utf-8")


def test_damaged_records_of_init_are_survived(desk):
    desk.write(".mcp-memory/schedule.json", {"scheduler": "cron", "times": [[1, 0]], "command": [], "env": 3})
    desk.write(".mcp-memory/installed.json", {"folders": 7})
    assert "No nightly run" in desk("doctor").out
    assert desk("uninstall").failed_with("Delete it")
