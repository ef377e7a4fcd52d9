import io
import json
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import pytest

from memwell.log import log, set_level


@pytest.fixture(autouse=True)
def default_level():
    set_level("info")
    yield
    set_level("info")


def logged(capsys):
    out, err = capsys.readouterr()
    assert out == ""
    return [json.loads(line) for line in err.splitlines()]


def test_an_event_is_one_json_line_on_stderr(capsys):
    log("warn", "slow_query", text="Łódź\n名前", rows=3)
    [line] = logged(capsys)
    assert datetime.fromisoformat(line.pop("time")).tzinfo == UTC
    assert line == {"level": "warn", "event": "slow_query", "text": "Łódź\n名前", "rows": 3}


def test_events_below_the_level_are_dropped(capsys):
    log("debug", "dropped")
    log("info", "kept")
    set_level("error")
    log("warn", "dropped")
    log("error", "kept")
    assert [line["event"] for line in logged(capsys)] == ["kept", "kept"]


@pytest.mark.parametrize("key", ["token", "DEPLOY_TOKEN", "apiKey", "x-api-key", "Authorization", "password"])
def test_secrets_are_masked_at_any_depth(capsys, key):
    log("info", "request", calls=[{"headers": {key: "made-up", "author": "ana"}}], **{key: ["made-up"]})
    [line] = logged(capsys)
    assert line[key] == "[masked]"
    assert line["calls"] == [{"headers": {key: "[masked]", "author": "ana"}}]


def test_the_fields_of_a_record_are_masked_by_name(capsys):
    class Login(NamedTuple):
        user: str
        password: str

    log("info", "login", login=Login("ana", "made-up"))
    assert logged(capsys)[0]["login"] == {"user": "ana", "password": "[masked]"}


def test_values_that_json_lacks_become_text(capsys):
    loop = []
    loop.append(loop)
    log("info", "odd", path=Path("a"), score=float("nan"), keys={(1, 2): ValueError("no")}, loop=loop)
    [line] = logged(capsys)
    assert (line["path"], line["score"], line["keys"]) == ("a", "nan", {"(1, 2)": "no"})
    assert "[too deep]" in str(line["loop"])


def test_logging_outlives_a_closed_or_absent_stderr(capsys, monkeypatch):
    closed = io.StringIO()
    closed.close()
    for stream in (closed, None):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", stream)
            log("error", "lost")
    log("error", "kept")
    assert [line["event"] for line in logged(capsys)] == ["kept"]
