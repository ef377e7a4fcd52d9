import os
from contextlib import contextmanager

import pytest

from memwell.records import Memory
from memwell.text.times import to_millis
from memwell.trust import integrity
from memwell.vault import folder, notes, patching
from memwell.vault.folder import Folder

AT = to_millis("2026-02-03T09:15:00.000Z")
REFUNDS = Memory(
    id="3f2b8c1e-5a47-4d09-9c63-0e1f2a3b4c5d",
    content="Refunds above 500 € need a second approver.",
    title="Refund approvals",
    scope="project",
    namespace="shop",
    document_type="policy",
    tags=("refunds",),
    importance_score=0.55,
    metadata={"owner": "finance"},
    created_at=AT,
    updated_at=AT,
)
ID = REFUNDS.id.replace("-", "")
NOTE = """\
---
id: 3f2b8c1e-5a47-4d09-9c63-0e1f2a3b4c5d
title: Refund approvals
scope: project
namespace: shop
document_type: policy
tags:
  - refunds
access_level: internal
language: en
importance_score: 0.55
metadata:
  owner: finance
created_at: 2026-02-03T09:15:00.000Z
updated_at: 2026-02-03T09:15:00.000Z
provenance: manual
---

Refunds above 500 € need a second approver.
"""


def test_the_reference_note_and_its_hashes():
    assert notes.render(REFUNDS) == NOTE
    assert folder.note_path(REFUNDS) == f"shop/Refund-approvals-{ID}.md"
    leaf = integrity.memory_hash(Memory(REFUNDS.id, "")._replace(**notes.parse(NOTE, "a.md").fields))
    assert leaf == "6b49905a9be4efa712366d2488a155efd8535b88c4d2471bd54cf68bd4526b07"
    assert integrity.combined_hash([leaf]) == "1455e19c38261ed58e844af73e0238ef74d2c534135ae4c3a81586d44e003fd9"


@pytest.mark.parametrize(
    ("title", "namespace", "path"),
    [
        ("CI/CD plan", "", f"CI-CD-plan-{ID}.md"),
        ("../../up", "../a -- b", f"a-b/up-{ID}.md"),
        ("...", "..", f"{ID}.md"),
        ("😀" * 50, "", f"{'😀' * 40}-{ID}.md"),
        ("語" * 80, "", f"{'語' * 68}-{ID}.md"),
    ],
)
def test_names(title, namespace, path):
    assert folder.note_path(REFUNDS._replace(title=title, namespace=namespace)) == path


def test_the_header_is_yaml_1_2_and_builds_no_objects():
    note = notes.parse("---\nlanguage: no\ntags: [2026, true, '#A']\nx: !!python/name:os.getcwd ''\n---\nHei", "a.md")
    assert (note.fields["language"], note.fields["tags"]) == ("no", ("2026", "true", "a"))
    assert note.derived == {"frontmatter": {"language": "no", "tags": [2026, True, "#A"], "x": ""}}


def test_inline_tags_skip_code_numbers_and_addresses():
    text = "#One a#b #2026 `x #code` https://example.org/#top #ёж/два\n```\n#fenced\n```\n"
    assert notes.parse(text, "a.md").fields["tags"] == ("one", "ёж/два")


def test_only_all_three_markers_outside_code_are_a_conflict():
    marked = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"
    assert list(map(notes.is_conflicted, [marked, f"```\n{marked}```", "Title\n=======\n"])) == [True, False, False]


def test_a_file_that_vanishes_during_a_listing_hides_no_other(tmp_path, monkeypatch):
    for name in "abc":
        (tmp_path / f"{name}.md").touch()
    scandir = os.scandir

    @contextmanager
    def racing(path):
        entries = sorted(scandir(path), key=lambda entry: entry.name)
        (tmp_path / "a.md").unlink()
        yield entries

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", racing)
        assert list(Folder(tmp_path).list().stamps) == ["b.md", "c.md"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tags: # mine\n# next\nx: 1\n", "tags: # mine\n  - q\n  - new\n# next\nx: 1\n"),
        ("tags:\n- Q # why\n- r\n\n# next\n", "tags:\n- Q # why\n- new\n\n# next\n"),
        ("a: &a [q]\ntags: *a\n", "a: &a [q]\ntags: [q, new]\n"),
        ("tag: q\n", "tag:\n  - q\n  - new\n"),
    ],
)
def test_new_tags_leave_comments_and_spellings_alone(before, after):
    memory = Memory("1", "Text", tags=("q", "new"))
    assert patching.edited(f"---\n{before}---\nText", "a.md", memory) == f"---\n{after}---\nText"
