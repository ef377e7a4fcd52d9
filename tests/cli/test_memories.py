import shlex
import sys

import pytest

POSTGRES = "We chose PostgreSQL over MongoDB because orders need transactions."


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Make $EDITOR a script, in which `file` is the text being edited."""

    def install(code):
        script = tmp_path / "editor.py"
        script.write_text(f"import pathlib, sys\nfile = pathlib.Path(sys.argv[1])\n{code}", encoding="utf-8")
        monkeypatch.setenv("EDITOR", shlex.join([sys.executable, str(script)]))

    return install


def test_a_note_is_found_in_other_words(cli, add):
    id = add(POSTGRES)
    add("Invoices go out on Fridays.")
    first = cli("search", "which", "database", "did we pick?").out.splitlines()[0].split("\t")
    assert (first[0], first[-1]) == (id[:8], POSTGRES)


def test_add_reads_standard_input_and_shows_similar_notes(cli, add):
    id = add(POSTGRES)
    run = cli("add", stdin=b"We chose PostgreSQL 16 over MongoDB for orders.\n")
    assert f"Similar: {id[:8]}  {POSTGRES}" in run.out
    assert cli("add", POSTGRES).out.startswith(f"Already stored as {id[:8]}")


@pytest.mark.parametrize("text", ["none", "null", "@file", "[1, 2]", "- a bullet", "--help", "help"])
def test_any_text_can_be_stored(cli, text):
    memory = cli("add", "--json", f"--title={text}", f"--tag={text}", "--", text).json["memory"]
    assert (memory["content"], memory["title"], memory["tags"]) == (text, text, [text])


@pytest.mark.parametrize(
    ("stdin", "cause"),
    [(b"", "must not be blank"), (b"caf\xe9", "not UTF-8"), (b"x" * 3_000_000, "longer than")],
    ids=["blank", "bytes", "long"],
)
def test_unusable_input_is_refused(cli, stdin, cause):
    assert cli("add", stdin=stdin).failed_with(cause)


def test_a_long_note_is_embedded_before_the_command_ends(cli):
    cli("add", "\n".join(f"Step {number} {'configuration ' * 34}" for number in range(140)))
    assert cli("stats", "--json").json["waiting_for_embedding"] == 0


def test_without_the_model_a_note_is_stored_with_one_warning(cli, found, no_model):
    run = cli("add", POSTGRES)
    assert (run.code, len(run.err.splitlines())) == (0, 1)
    assert "keyword only" in run.err
    assert len(found("MongoDB")) == 1


def test_tables_show_markup_as_text(cli, add, monkeypatch):
    text = "[red]x[/nope] :tada:"
    id = add(text + "\x1b[2J")
    cli("edit", id, "--title", "[b]")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    for arguments in (["list"], ["search", "tada"], ["show", id]):
        out = cli(*arguments).out
        assert text in out
        assert "─" in out
        assert "\x1b[2J" not in out


def test_list_says_how_to_reach_the_next_page(cli, add):
    add("One"), add("Two")
    run = cli("list", "-n", 1)
    assert run.out.endswith("Two\n")
    assert "--offset 1" in run.err


def test_an_empty_search_says_so_on_stderr(cli):
    assert cli("search", "anything") == (0, "", "Nothing was found.\n")


def test_edit_keeps_the_earlier_version(cli, add):
    id = add("Port 80", "--tag", "net", "--expires", "2999-01-01")
    assert cli("edit", id[:8], "--content", "-", "--tag", "", "--expires", "", stdin=b"Port 443\n").code == 0
    shown = cli("show", id, "--json").json
    assert [shown["memory"][name] for name in ("content", "tags", "expires_at")] == ["Port 443", [], None]
    assert [old["content"] for old in shown["history"]] == ["Port 80"]
    assert cli("edit", id, "--title", "Late", "--expected-version", 1).failed_with("someone else has edited")


def test_edit_opens_the_editor(cli, add, editor):
    id = add("Port 80")
    editor("file.write_text(file.read_text())")
    assert cli("edit", id).out == "Nothing was changed.\n"
    editor("file.write_text(file.read_text().replace('80', '443'))")
    assert cli("edit", id, "--json").json["memory"]["content"] == "Port 443"
    editor("sys.exit(1)")
    assert cli("edit", id).failed_with("Nothing was changed")


def test_an_edit_made_meanwhile_wins_and_the_typed_text_is_shown(cli, add, editor):
    id = add("Port 80")
    editor(f"import memwell\nwith memwell.Memwell() as m: m.update({id!r}, content='Theirs')\nfile.write_text('Mine')")
    run = cli("edit", id)
    assert run.code == 1
    assert "Mine" in run.err
    assert cli("show", id, "--json").json["memory"]["content"] == "Theirs"


def test_delete_asks_on_a_terminal(cli, add):
    id = add(POSTGRES)
    declined = cli("delete", id, stdin=b"\n", terminal=True)
    assert declined.code == 1
    assert POSTGRES in declined.err
    assert cli("delete", id, stdin=b"y\n", terminal=True).code == 0
    assert cli("show", id).failed_with("not found")
    assert cli("delete", add(POSTGRES), "--yes", terminal=True).code == 0


@pytest.mark.parametrize("terminal", [True, False])
def test_delete_says_when_nothing_was_deleted(cli, terminal):
    assert cli("delete", "12345678", terminal=terminal).failed_with("Nothing was deleted")


def test_db_beats_the_variable(cli, add, tmp_path):
    add(POSTGRES, "--db", tmp_path / "other.db")
    assert cli("stats", "--json").json["total_memories"] == 0
    assert cli("stats", "--json", "--db", tmp_path / "other.db").json["total_memories"] == 1


def test_a_carriage_return_cannot_overwrite_a_line(cli):
    id = cli("add", "--json", "Use port 9\rUse port 80\r\nand TLS").json["memory"]["id"]
    assert "Use port 9\nUse port 80\nand TLS" in cli("show", id).out


@pytest.mark.parametrize("half", ["\ud83d", "\udced\udca0\udcbd"], ids=["as a character", "as bytes"])
def test_half_a_character_is_mended(cli, half):
    memory = cli("add", "--json", f"--title=a{half}b", f"Cut {half} here").json["memory"]
    assert (memory["title"], memory["content"]) == ("a\ufffdb", "Cut \ufffd here")
