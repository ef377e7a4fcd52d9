"""Building the archive, keeping it current, and taking things out of it for good."""

import json
import os
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

import pytest

from memwell.agents import archive_run, archiving
from memwell.agents.doctor.archive import check_archive
from memwell.archive.choices import verdicts_path
from memwell.archive.indexer import ArchiveGone, Run
from memwell.errors import NotPermitted
from memwell.operations.archive.forgetting import forget_one
from memwell.operations.core.caller import Caller
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource
from memwell.storage.archive import archive_path, items, upkeep
from memwell.storage.archive.database import reading
from tests.support.agent import Client, git, repository, wait_until, write

WORDS = {"quokka", "zanzibar", "wombat", "narwhal", "axolotl"}


def say(folder, session, *requests):
    """Each request is a time of day on the first of March, and a word to look for."""
    path = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", "p", f"{session}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as lines:
        for clock, word in requests:
            for role, text in (
                ("user", f"Why does the {word} export time out at night?"),
                ("assistant", "It is a lock."),
            ):
                record = {"type": role, "cwd": str(folder), "timestamp": f"2026-03-01T{clock}:00Z"}
                print(json.dumps(record | {"message": {"role": role, "content": text}}), file=lines)
    return path


def traces(home):
    data = b"".join(path.read_bytes() for path in archive_path(home).parent.glob("archive*"))
    # The keyword index stores only that part of a term which differs from the one before.
    return {word for word in WORDS if word[2:].encode() in data}


def id_of(home, word):
    with reading(home) as tx:
        return next(one.item.id for one in items.by_key(tx, range(100)).values() if word in one.item.text)


def damage(home):
    data = archive_path(home).read_bytes()
    archive_path(home).write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))


def doctor(home):
    (finding,) = check_archive(home)
    return finding


@pytest.fixture
def shop(tmp_path, monkeypatch):
    folder = repository(tmp_path.resolve() / "shop")
    write(folder / "axolotl.py", "")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Retry the axolotl upload after a timeout")
    say(folder, "first-session", ("10:00", "quokka"), ("12:00", "zanzibar"))
    say(folder, "second-session", ("14:00", "wombat"))
    say(write(tmp_path.resolve() / "blog" / "package.json", "{}").parent, "third-session", ("16:00", "narwhal"))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def started(monkeypatch):
    """The options of each background run, which is not really started."""
    runs = []

    def start(module, **options):
        if module == archive_run.__name__:
            runs.append(options)

    monkeypatch.setattr("memwell.agents.detached.start_detached", start)
    return runs


def test_the_first_run_reads_everything_and_the_next_only_what_is_new(cli, shop, home, db_path, monkeypatch):
    assert "There is none" in cli("archive", "status").out
    assert (doctor(home).status, archive_path(home).exists()) == ("hint", False)
    write(say(shop, "foreign"), '{"what": "ever"}\n')

    first = cli("archive")
    assert "Keyword search is ready" in first.err
    assert "Read 3 sessions (Claude Code: 3) and 2 commits." in first.out
    assert "1 transcript had a format that Memwell does not know." in first.out
    assert 'memwell search "Retry the axolotl upload after a timeout" --within all' in first.out
    assert (doctor(home).status, db_path.exists()) == ("ok", False)

    say(shop, "second-session", ("18:00", "invoice"))
    second = cli("archive", "--json").json
    assert (second["sessions"], second["commits"], second["embedded"], second["archive"]["waiting"]) == (1, 0, 1, 0)
    assert f"{shop}: 2 sessions, 2 commits" in cli("archive", "status").out

    monkeypatch.setattr("memwell.inference.models.Slot.start", lambda slot: pytest.fail("A model was loaded"))
    assert "There was nothing new" in cli("archive").out


def test_without_the_model_keywords_work_and_a_later_run_adds_the_vectors(cli, shop, home, no_model, monkeypatch):
    run = cli("archive", "--json")
    assert (run.code, run.json["archive"]["waiting"], traces(home)) == (0, 6, WORDS)
    assert "Keywords find everything" in run.err
    assert doctor(home).status == "warning"
    monkeypatch.delenv("MCP_MEMORY_MODEL")
    assert (cli("archive", "--json").json["embedded"], doctor(home).status) == (6, "ok")


@pytest.mark.parametrize(
    ("arguments", "gone"),
    [
        (["HIT"], {"zanzibar"}),
        (["COMMIT"], {"axolotl"}),
        (["--session", "first-se"], {"quokka", "zanzibar"}),
        (["--since", "2026-03-01T11:30", "--until", "2026-03-01T15:30+01:00"], {"zanzibar", "wombat"}),
        (["--project", ".", "--since", "2026-03-01 13:00", "--until", "2026-03-01"], {"wombat"}),
        (["--project", "."], WORDS - {"narwhal"}),
        (["--all"], WORDS),
    ],
)
def test_what_is_forgotten_is_in_no_byte_and_never_comes_back(cli, shop, home, no_model, arguments, gone):
    cli("archive")
    ids = {"HIT": id_of(home, "zanzibar"), "COMMIT": id_of(home, "axolotl").removeprefix("commit:")[:9]}
    arguments = [ids.get(argument, argument) for argument in arguments]
    declined = cli("archive", "forget", *arguments, stdin=b"n\n", terminal=True)
    assert (declined.code, "for good? [y/N]" in declined.err, traces(home)) == (1, True, WORDS)

    assert cli("archive", "forget", *arguments, "--yes", terminal=True).code == 0
    assert traces(home) == WORDS - gone
    say(shop, "first-session", ("20:00", "invoice"))
    assert (cli("archive").code, traces(home)) == (0, WORDS - gone)
    damage(home)
    assert (cli("archive", "--rebuild").code, traces(home)) == (0, WORDS - gone)


def test_the_next_run_finishes_a_forgetting_that_was_interrupted(cli, shop, home, no_model, monkeypatch):
    def interrupt(archive):
        raise KeyboardInterrupt

    cli("archive")
    with monkeypatch.context() as patch:
        patch.setattr(upkeep, "finish_erasing", interrupt)
        assert cli("archive", "forget", "--session", "second-session").failed_with("Interrupted")
    assert "wombat" in traces(home)
    cli("archive")
    assert "wombat" not in traces(home)


@pytest.mark.parametrize("arguments", [["--all"], ["--since", "2026-03-01"]])
def test_forgotten_turns_without_times_stay_out_when_their_transcript_grows(cli, shop, home, no_model, arguments):
    def ask(word):
        turns = {"user": f"Why does the {word} export time out?", "assistant": "It is a lock."}
        return "".join(
            json.dumps({"role": role, "message": {"content": [{"type": "text", "text": text}]}}) + "\n"
            for role, text in turns.items()
        )

    path = write(home / ".cursor/projects/shop/agent-transcripts/one.jsonl", ask("quokka"))
    verdicts = write(verdicts_path(home), '{"settled": []}')
    cli("archive")
    assert cli("archive", "forget", *arguments).code == 0
    assert verdicts.exists() == (arguments != ["--all"])
    write(path, ask("quokka") + ask("wombat"))
    os.utime(path, (path.stat().st_mtime + 60,) * 2)
    cli("archive")
    assert traces(home) & {"quokka", "wombat"} == {"wombat"}


def test_a_pinned_caller_erases_only_from_its_own_project(cli, shop, home, no_model, monkeypatch):
    cli("archive")
    monkeypatch.setenv("MCP_API_NAMESPACE", "shop")
    for arguments in [
        ["forget", id_of(home, "narwhal")],
        ["forget", "--session", "third-session"],
        ["forget", "--project", "../blog"],
        ["forget", "--since", "2026-03-01"],
        ["forget", "--all"],
        ["exclude", "../blog"],
    ]:
        assert cli("archive", *arguments).failed_with("pinned to a namespace"), arguments
    assert traces(home) == WORDS
    assert (cli("archive", "forget", "--project", ".").code, traces(home)) == (0, {"narwhal"})


def test_unclear_requests_forget_nothing(cli, shop, home, no_model):
    assert cli("archive", "forget", "--all").failed_with("There is no archive")
    cli("archive")
    for arguments, message in [
        (["forget"], "Say what to forget"),
        (["forget", "--all", "--session", "first-session"], "Say what to forget"),
        (["forget", "--project", "", "--since", "2026-01-01"], "is empty"),
        (["forget", "commit:"], "Give the id of a hit"),
        (["forget", "--session", "no-such-session"], "has no session"),
        (["forget", "--since", "yesterday"], "ISO-8601"),
        (["forget", "--since", "2026-03-02", "--until", "2026-03-01"], "must be before"),
        (["forget", "--project", "mistyped"], "is no folder"),
        (["exclude", "api"], "only a part of the project"),
        (["exclude", "--undo"], "not one of the excluded"),
    ]:
        assert cli("archive", *arguments).failed_with(message), arguments
    with pytest.raises(NotPermitted):
        Runtime(SettingsSource()).run(forget_one, {"session": "first-session"}, Caller(is_remote=True))
    assert traces(home) == WORDS


def test_an_excluded_project_stays_out_until_that_is_undone(cli, shop, home, no_model):
    assert (cli("archive", "exclude", "../blog").code, archive_path(home).exists()) == (0, False)
    cli("archive")
    assert traces(home) == WORDS - {"narwhal"}
    assert "Erased 3 parts of 2 sessions and 2 commits" in cli("archive", "exclude").out
    cli("archive")
    assert traces(home) == set()
    cli("archive", "exclude", "--undo")
    cli("archive")
    assert traces(home) == WORDS - {"narwhal"}


def test_only_a_damaged_archive_is_thrown_away(cli, shop, home, no_model):
    cli("archive")
    say(shop, "second-session").unlink()
    assert ("not damaged" in cli("archive", "--rebuild").err, traces(home)) == (True, WORDS)
    damage(home)
    assert cli("archive").failed_with("memwell archive --rebuild")
    archive_run.bring_up_to_date(SettingsSource())
    assert (doctor(home).status, doctor(home).fix) == ("fault", "Run `memwell archive --rebuild`.")
    assert "transcripts are gone" in cli("archive", "--rebuild").err
    assert traces(home) == WORDS - {"wombat"}


@pytest.mark.parametrize("everything", [False, True])
def test_a_run_steps_aside_for_forgetting_and_does_not_undo_it(cli, shop, home, no_model, monkeypatch, everything):
    def read(archive, places, choices, report, progress, projects):
        seen.append(choices.sessions)
        wait_until(lambda: len(seen) > 1 or progress(0, 1))

    def work():
        with pytest.raises(ArchiveGone) if everything else nullcontext():
            Run(home).read_sessions(None, ())
        seen.append("ended")

    cli("archive")
    seen = []
    monkeypatch.setattr("memwell.archive.indexer.index_sessions", read)
    running = threading.Thread(target=work)
    running.start()
    wait_until(lambda: seen)
    assert cli("archive", "status", "--json").json["is_indexing"]
    assert cli("archive", "forget", "--all" if everything else "--session=first-session").code == 0
    running.join()
    assert seen[1:] == (["ended"] if everything else [{"first-session"}, "ended"])
    assert archive_path(home).exists() != everything


def test_hooks_and_the_nightly_run_start_a_run_only_while_there_is_an_archive(
    cli, shop, home, no_model, started, monkeypatch
):
    Client(shop).start()
    cli("consolidate")
    assert started == []

    cli("archive")
    Client(shop).start()
    Client(shop).send("SessionEnd")
    assert [run["folder"] for run in started] == [shop]

    monkeypatch.setattr(archiving, "_LEAST_PAUSE_SECONDS", 0)
    folder = os.environ["CLAUDE_CONFIG_DIR"]
    with monkeypatch.context() as scheduler:
        scheduler.delenv("CLAUDE_CONFIG_DIR")
        cli("consolidate")
    assert started[1]["environ"]["CLAUDE_CONFIG_DIR"] == folder

    archive_path(home).unlink()
    Client(shop).start()
    archive_run.bring_up_to_date(SettingsSource())
    assert (len(started), archive_path(home).exists()) == (2, False)


def test_the_background_run_adds_what_is_new_at_low_priority(cli, shop):
    cli("archive")
    say(shop, "fourth-session", ("19:00", "invoice"))
    git(shop, "commit", "--allow-empty", "-m", "Round the totals")
    process = archiving.start_if_due(SettingsSource())
    if sys.platform != "win32":
        wait_until(lambda: os.getpriority(os.PRIO_PROCESS, process.pid) >= 10)
    # On a busy machine it would take long, so the same work is done here. Its locks must end with it.
    process.kill()
    process.wait()
    archive_run.bring_up_to_date(SettingsSource())
    now = cli("archive", "status", "--json").json
    assert (now["sessions"], now["commits"], now["waiting"], now["last_problem"]) == (4, 3, 0, None)
