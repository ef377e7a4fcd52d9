import os
import subprocess

import pytest

from memwell.archive.choices import Choices, Span
from memwell.archive.commits import index_commits
from memwell.archive.report import Report
from memwell.storage.archive import commits, items, sources
from memwell.storage.archive.database import Archive
from memwell.workspace.projects import ProjectEntry, find_project
from tests.support.agent import write

START = 1_700_000_000
NOTHING = Choices()


def git(folder, *arguments, given=None):
    command = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.run(command, input=given, check=True, capture_output=True).stdout.decode().strip()


def imported(folder, *history, encoding=b"", time=START):
    """A new repository. Each commit is its message and then its files, as text or as bytes."""
    stream = b""
    for number, commit in enumerate(history):
        message, *files = (part if isinstance(part, bytes) else part.encode() for part in commit)
        stream += b"commit refs/heads/main\ncommitter Ada <ada@example.com> %d +0000\n" % time
        stream += encoding + b"data %d\n%s\n" % (len(message), message)
        for file in files:
            quoted = b"".join(b"\\%03o" % byte for byte in file)
            stream += b'M 644 inline "%s"\ndata 6\n%05d\n' % (quoted, number)
    git(folder.parent, "init", "-b", "main", folder)
    git(folder, "fast-import", given=stream)
    return folder


def commit(folder, message, file):
    write(folder / file, message)
    git(folder, "add", file)
    git(folder, "commit", "-m", message, f"--date={START + 60}")


def index(home, folder, choices=NOTHING, entries=(), progress=lambda done, total: None):
    report = Report()
    with Archive(home) as archive:
        index_commits(archive, find_project(folder, home, entries), choices, report, progress)
    return report


def archived(home):
    with Archive(home) as archive, archive.read() as tx:
        keys = [key for one in sources.all_sources(tx, "commit") for key in commits.keys_by_id(tx, one).values()]
        return [stored.item for _, stored in sorted(items.by_key(tx, keys).items())]


def story(home):
    return [(item.said, *item.files) for item in archived(home)]


THREE = [("Add refunds", "api/refunds.py"), ("Add the page\n\nIt lists orders.", "web/page.js"), ("Retry", "api/a.py")]


@pytest.fixture
def shop(home):
    folder = imported(home / "shop", *THREE)
    git(folder, "reset", "--hard")
    return folder


def test_commits_are_read_in_order_and_once(home, shop):
    report = index(home, shop)
    assert (report.commits, report.warnings, story(home)) == (3, [], THREE)
    last = archived(home)[-1]
    assert (last.id, last.time, last.author) == ("commit:" + git(shop, "rev-parse", "HEAD"), START * 1000, "Ada")
    assert index(home, shop).commits == 0

    commit(shop, "Rotate ghp_" + "a1B2c3D4e5F6" * 3 + " \x1b[31mnow", "keys.py")
    report = index(home, shop)
    newest = archived(home)[-1]
    assert (report.commits, report.redacted, newest.time) == (1, 1, (START + 60) * 1000)
    assert newest.said.startswith("Rotate [REDACTED:")
    assert newest.said.endswith("] now")


def test_rewritten_history_is_found_once(home, shop):
    git(shop, "switch", "-c", "feature", "HEAD~")
    commit(shop, "Cache prices", "cache.py")
    index(home, shop)
    git(shop, "commit", "--amend", "-m", "Cache all prices")
    index(home, shop)
    assert story(home) == [*THREE, ("Cache all prices", "cache.py")]

    git(shop, "branch", "backup")
    git(shop, "rebase", "main")
    index(home, shop)
    assert story(home) == [*THREE, ("Cache all prices", "cache.py")]
    git(shop, "branch", "-D", "backup")
    index(home, shop)
    assert [item.id for item in archived(home)[3:]] == ["commit:" + git(shop, "rev-parse", "HEAD")]

    git(shop, "reset", "--hard", "main")
    git(shop, "reflog", "expire", "--expire=now", "--all")
    git(shop, "gc", "--prune=now")
    assert index(home, shop).warnings == []
    assert story(home) == THREE


def test_a_killed_run_goes_on_even_after_a_reset(home):
    history = [(f"Step {number}", "a.py") for number in range(300)]
    folder = imported(home / "long", *history)

    def kill(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index(home, folder, progress=kill)
    read = len(archived(home))
    assert 0 < read < 300
    assert index(home, folder).commits == 300 - read
    assert story(home) == history

    git(folder, "reset", "--hard")
    commit(folder, "A mistake", "b.py")
    with pytest.raises(KeyboardInterrupt):
        index(home, folder, progress=kill)
    git(folder, "reset", "--hard", "HEAD~")
    index(home, folder)
    assert story(home) == history


def test_worktrees_share_one_history_and_only_described_merges_are_kept(home, shop):
    git(shop, "worktree", "add", "--detach", home / "trial")
    commit(home / "trial", "Try a queue", "queue.py")
    assert index(home, shop).commits == 4
    assert index(home, home / "trial").commits == 0

    git(shop, "merge", "--no-ff", "--no-edit", git(home / "trial", "rev-parse", "HEAD"))
    commit(home / "trial", "Drain it", "queue.py")
    described = "Merge pull request #7\n\nQueue the refunds"
    git(shop, "merge", "--no-ff", "-m", described, git(home / "trial", "rev-parse", "HEAD"))
    index(home, shop)
    assert story(home)[3:] == [("Try a queue", "queue.py"), ("Drain it", "queue.py"), (described,)]


def test_one_folder_of_a_monorepo_gets_its_own_commits(home, shop):
    index(home, shop / "api", entries=[ProjectEntry(shop / "api", None)])
    assert story(home) == [("Add refunds", "refunds.py"), ("Retry", "a.py")]


def test_choices_are_obeyed(home, shop):
    assert index(home, shop, Choices(excluded=(str(shop),))) == Report()
    index(home, shop, Choices(excluded=(str(shop / "web"),)))
    assert story(home) == [THREE[0], THREE[2]]

    commit(shop, "Private", "diary.txt")
    first = "commit:" + git(shop, "rev-parse", "HEAD~3")
    minute = (START + 60) * 1000
    index(home, shop, Choices(items=frozenset([first]), spans=(Span(minute, minute, str(shop)),)))
    assert story(home) == THREE[1:]


def test_a_shallow_clone_says_so_and_can_be_deepened(home, shop):
    git(home, "clone", "--depth=2", shop.as_uri(), "cut")
    (warning,) = index(home, home / "cut").warnings
    assert "history is cut" in warning
    assert story(home) == [THREE[1][:1], THREE[2]]
    git(home / "cut", "fetch", "--unshallow")
    assert index(home, home / "cut").warnings == []
    assert sorted(story(home)) == sorted(THREE)


@pytest.mark.parametrize("lacking", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_nothing(home, shop, lacking):
    git(shop, "config", "uploadpack.allowFilter", "true")
    git(home, "clone", "--no-checkout", f"--filter={lacking}", shop.as_uri(), "thin")
    git(home / "thin", "config", "protocol.file.allow", "always")
    objects = git(home / "thin", "count-objects", "-v")
    warnings = index(home, home / "thin").warnings
    assert git(home / "thin", "count-objects", "-v") == objects
    if lacking == "blob:none":
        assert (story(home), warnings) == (THREE, [])
    else:
        assert story(home) == [one[:1] for one in THREE]
        assert "without their files" in warnings[0]


def test_other_encodings_and_invalid_bytes(home):
    index(home, imported(home / "named", ("返金を直す".encode("euc-jp"), "a"), encoding=b"encoding EUC-JP\n"))
    index(home, imported(home / "unknown", (b"Caf\xe9", "a"), encoding=b"encoding no-such\n"))
    index(home, imported(home / "mixed", (b"Gr\xf6\xdfe, \xc3\xa9 and \x81", "a"), ("", "b"), ("No files",)))
    assert story(home) == [("返金を直す", "a"), ("Café", "a"), ("Größe, é and \ufffd", "a"), ("", "b"), ("No files",)]


def test_odd_file_names(home):
    names = [" space ", ":colon", 'a"b\\c', "new\nline", "größe.py", b"caf\xe9", "0" * 40, "-p"]
    index(home, imported(home / "odd", (":100644 A", *names), ("After", "a")))
    first, second = archived(home)
    assert set(first.files) == {" space ", ":colon", 'a"b\\c', "new line", "größe.py", "café", "0" * 40, "-p"}
    assert (first.said, second.said, second.files) == (":100644 A", "After", ("a",))


def test_giant_commits_are_bounded(home):
    files = [f"vendor/{number}.c" for number in range(1_000)]
    index(home, imported(home / "big", ("Vendor it\n\n" + "word " * 400_000, *files), ("After", "a")))
    giant, after = archived(home)
    assert (len(giant.said), len(giant.files), after.said, after.files) == (8_001, 500, "After", ("a",))


def test_the_users_git_settings_change_nothing(home, monkeypatch):
    folder = imported(home / "shop", ("Größe", "größe.py"))
    git(folder, "reset", "--hard")
    git(folder, "mv", "größe.py", "size.py")
    git(folder, "commit", "-m", "Rename")
    git(folder, "notes", "add", "-m", "A note")
    signed = git(folder, "cat-file", "commit", "HEAD").replace(
        "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\n", 1
    )
    git(folder, "update-ref", "HEAD", git(folder, "hash-object", "-wt", "commit", "--stdin", given=signed.encode()))
    write(folder / ".mailmap", "Someone Else <ada@example.com>\n")
    program = write(home / "program", f"#!/bin/sh\ntouch '{home}/ran'\n")
    program.chmod(0o700)
    settings = f"""
        [log]\nshowSignature\nshowRoot = false\nmailmap\ndecorate = full\nabbrevCommit\n[format]\npretty = oneline
        [i18n]\nlogOutputEncoding = UTF-16\n[color]\nui = always\n[gpg]\nprogram = {program.as_posix()}
        [core]\nquotePath\npager = {program.as_posix()}\nfsmonitor = {program.as_posix()}
        [diff]\nrenames = copies\norderFile = missing\nexternal = {program.as_posix()}\n[notes]\ndisplayRef = *
    """
    write(home / ".gitconfig", settings)
    monkeypatch.setenv("GIT_DIR", os.fspath(home / "elsewhere"))
    assert index(home, folder).warnings == []
    assert story(home) == [("Größe", "größe.py"), ("Rename", "größe.py", "size.py")]
    assert archived(home)[0].author == "Ada"
    assert not (home / "ran").exists()


def test_what_cannot_be_read_is_said_and_nothing_is_lost(home, shop, monkeypatch):
    index(home, shop)
    write(home / "plain" / "package.json", "{}")
    assert "is not in a git repository" in index(home, home / "plain").warnings[0]
    git(home, "init", "empty")
    assert "has no commits yet" in index(home, home / "empty").warnings[0]
    write(shop / ".git" / "refs" / "heads" / "main", "1" * 40 + "\n")
    assert "git has failed" in index(home, shop).warnings[0]
    monkeypatch.setenv("PATH", str(home))
    assert "add it to PATH" in index(home, shop).warnings[0]
    assert story(home) == THREE
