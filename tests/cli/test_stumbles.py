"""What a newcomer gets wrong is answered with the next step."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--db", "notes.db", "search", "x"], "after their command"),
        (["--tools", "all"], "--tools"),
        (["show", "0a1b2c3d"], "memwell list"),
        (["stats", "--db", ""], "path of a file"),
        (["stats", "--db", "postgresql+psycopg://me:word@127.0.0.1/db"], "postgresql://"),
        (["stats", "--db", "caf\udce9.db"], "UTF-8"),
        (["copy", "--to", "mysql://me:word@127.0.0.1/db"], "postgresql://"),
    ],
)
def test_wrong_arguments_make_no_store(cli, tmp_path, monkeypatch, arguments, advice):
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)
    assert cli(*arguments).failed_with(advice)
    assert not any(folder.iterdir())


def test_a_url_is_no_database_file(cli, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_DB_PATH", "postgresql://me:made-up@127.0.0.1/db")
    run = cli("stats")
    assert run.failed_with("MCP_MEMORY_DATABASE_URL")
    assert "made-up" not in run.err


def test_a_crash_shows_its_traceback_only_when_asked(cli, monkeypatch):
    monkeypatch.setattr("memwell.cli.output.fields", lambda _: 1 / 0)
    assert cli("stats").failed_with("MCP_LOG_LEVEL=debug")
    monkeypatch.setenv("MCP_LOG_LEVEL", "debug")
    assert "Traceback" in cli("stats").err


@pytest.mark.parametrize("terminal", [True, False])
def test_the_server_explains_itself_only_to_a_person(cli, monkeypatch, terminal):
    monkeypatch.setattr("memwell.agents.nightly.catch_up_soon", lambda _: None)
    monkeypatch.setattr("memwell.mcp.stdio.serve", lambda _: None)
    run = cli(terminal=terminal)
    assert (run.out, "--help" in run.err) == ("", terminal)


def test_each_run_of_the_dashboard_prints_a_new_token(cli, monkeypatch):
    tokens = []

    def serve(source, on_listening, own_token):
        tokens.append(own_token)
        on_listening("http://127.0.0.1:1")

    monkeypatch.setattr("memwell.http.server.serve", serve)
    said = [cli("ui", "--no-browser").err for _ in range(2)]
    assert [[token in text for text in said] for token in tokens] == [[True, False], [False, True]]
