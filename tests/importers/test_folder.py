import pytest

from memwell.importers.documents.folder import Listing, add_folder
from tests.support.server import posix_only


@pytest.fixture
def listed(tmp_path):
    def build(files, start="."):
        root = tmp_path / "repository"
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
        listing = Listing()
        add_folder(listing, root / start)
        return [file.relative_to(root.resolve()).as_posix() for file in listing.files], listing

    return build


def test_the_nearest_gitignore_decides(listed):
    rules = {".gitignore": "\ufeff*.txt\r\nbuild/\r\n/top.md\r\n", "a/.gitignore": "!keep.txt\n/own.md"}
    names = ["top.md", "own.md", "keep.txt", "build/x.md", "a/top.md", "a/own.md", "a/keep.txt", "a/other.txt"]
    files, listing = listed(rules | dict.fromkeys(names, "x"))
    assert files == ["own.md", "a/keep.txt", "a/top.md"]
    assert listing.skipped == {"hidden": 2, "ignored": 5}


def test_the_repository_s_rules_reach_a_folder_in_it_unless_they_ignore_that_folder(listed):
    files = {".git/HEAD": "x", ".gitignore": "*.txt\nout/", "docs/a.txt": "x", "docs/b.md": "x", "out/c.md": "x"}
    assert listed(files, "docs")[0] == ["docs/b.md"]
    assert listed(files, "out")[0] == ["out/c.md"]


@posix_only
def test_links_lock_files_and_empty_files_are_counted(listed, tmp_path):
    listed({"README": "x", "~$plan.docx": "x", "__init__.py": "", "logo.png": "x"})
    (tmp_path / "repository/loop").symlink_to(tmp_path)
    files, listing = listed({})
    assert (files, listing.skipped) == (["README"], {"hidden": 1, "symlink": 1, "empty": 1, "unknown_kind": 1})
