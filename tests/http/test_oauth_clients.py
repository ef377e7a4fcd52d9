"""What Memwell's own commands do where people sign in with a provider."""

from contextlib import closing

import pytest

from memwell.cli.sharing import ui
from memwell.errors import NotPermitted
from memwell.http import server
from memwell.operations.all_tools import TOOLS
from memwell.operations.runtime import Runtime
from tests.http.serving import Client, bearer
from tests.support.oauth import Provider
from tests.support.team import join, member, team_server


def test_a_token_that_grants_nothing_is_a_refusal_and_no_outage(tmp_path):
    with Provider() as provider, team_server(str(tmp_path / "team.db"), **provider.variables()) as team:
        home = join(tmp_path / "ana", team.url, provider.token(groups=["sales"]))
        with member(home) as runtime, pytest.raises(NotPermitted, match="gives you no access"):
            runtime.run(TOOLS["memory_list"], {})


def test_ui_signs_its_user_in_without_the_provider(db_path, monkeypatch, capsys):
    statuses = []

    def serve(source, *, own_token, on_listening):
        on_listening("http://localhost")
        token = capsys.readouterr().err.split("/#token=")[1].split()[0]
        with closing(Runtime(source)) as runtime:
            app = server.create_app(runtime, source.http(), own_token=own_token)
            with Client(app, base_url="http://localhost") as client:
                statuses.extend(client.get("/api/stats", headers=one).status_code for one in ({}, bearer(token)))

    # Half a configuration, which `serve` would refuse.
    monkeypatch.setenv("MCP_OAUTH_ISSUER", "http://127.0.0.1:1")
    monkeypatch.setattr(server, "serve", serve)
    ui(browser=False, db=db_path)
    assert statuses == [401, 200]
