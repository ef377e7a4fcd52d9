"""Moving, pinning, listing and reviewing from the command line."""

import shutil
import subprocess

import pytest


def test_a_move_is_previewed_done_and_undone(cli, add):
    add("Backups run nightly", "--namespace", "shop")
    preview = cli("move", "--from", "shop", "--to", "store")
    assert (preview.code, "Backups run nightly" in preview.err, "--yes" in preview.out) == (1, True, True)
    assert "Moved 1 memory to store" in cli("move", "--from", "shop", "--to", "store", "--yes").out
    assert "store" in cli("list").out
    assert "Undone" in cli("undo").out
    assert "shop" in cli("list").out
    assert cli("move", "--from", "shop").failed_with("--to")


def test_a_list_is_narrowed_by_tag_file_and_pin_and_counts_notes(cli, add, home):
    tagged, tied = add("Backups run nightly", "--tag", "ops"), add("Refunds need two people", "--file", "api/*.py")
    add("The sale has ended", "--expires", "2020-01-01")
    (home / "long.md").write_text("Drain the queue first. " * 200)
    cli("ingest", home / "long.md")
    cli("pin", tied[:8])

    def listed(*options):
        return [item["id"] for item in cli("list", "--json", *options).json["items"]]

    assert (listed("--tag", "OPS"), listed("--file", "api/pay.py"), listed("--pinned")) == ([tagged], [tied], [tied])
    assert len(listed()) == sum(cli("stats", "--json").json["by_scope"].values()) == 3 < len(listed("--all")) - 1
    cli("unpin", tied)
    assert listed("--pinned") == []


def test_a_note_is_made_public(cli, add):
    id = add("We ship on Fridays", "--namespace", "shop")
    assert "public wiki of shop" in cli("edit", id, "--access-level", "public").err
    assert cli("show", id, "--json").json["memory"]["access_level"] == "public"


def test_on_a_terminal_a_key_gives_each_verdict(cli, add, monkeypatch):
    for text in ("The pool size is 20.", "The pool size is 50.", "The API port is 80.", "The API port is 81."):
        add(text)
    keys = iter("?1u2sq")
    monkeypatch.setattr("click.getchar", lambda: next(keys))
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    said = cli("review", terminal=True).out
    assert ("Case 1 of 2" in said, "[1] Keep the new" in said, "Settled 1 case." in said) == (True, True, True)
    left = {item["content"] for item in cli("list", "--json").json["items"]}
    assert left == {"The pool size is 20.", "The pool size is 50.", "The API port is 80."}


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_commands(cli):
    script = cli("completion", "bash").out
    ask = "COMP_WORDS=(memwell unp); COMP_CWORD=1; $(complete -p memwell | awk '{print $(NF-1)}'); echo $COMPREPLY"
    done = subprocess.run(["bash"], input=f"{script}\n{ask}", capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "unpin"
