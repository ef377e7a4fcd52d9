"""Every route that changes a memory, in a seeded order, against a simple model.

A step changes the store and tells the model what it said. After each, the last thing that was said is live and whole,
every earlier state can be read, and nothing derived shows a text that is gone. A failure lists the steps so far.
"""

import json
from contextlib import contextmanager
from random import Random

import pytest

from memwell.errors import VersionConflict
from memwell.records import EVERYTHING
from memwell.storage import code_ties, memories
from memwell.storage.filters import LIVE
from tests.support.said import DOCUMENT, FACT, KINDS, LESSON, OWN_NOTE, Model, State, numbers_in
from tests.support.workplace import NAMESPACE, workplace

SEEDS = [1]
ROUNDS = 2
PLACE = {"scope": "project", "namespace": NAMESPACE}
SHORT = (FACT, LESSON)
MIRRORED = (FACT, LESSON, DOCUMENT)
STEPS = []


def step(*kinds, live=True):
    """Register a step, which is given a memory of one of these kinds."""

    def register(function):
        STEPS.append((function, kinds or KINDS, live))
        return function

    return register


class Run:
    """Our workplace, a teammate's with a clone of our vault, and the model of ours."""

    def __init__(self, seed, ours, theirs, folder):
        self.random = Random(seed)
        self.model = Model(self.random)
        self.ours, self.theirs, self.folder = ours, theirs, folder

    def record(self, note):
        return self.ours.tool("memory_get", id=note.id)["memory"]

    def pick(self, kinds, *, live=True, other_than=None):
        """A memory of one of these kinds, which is made if there is none."""
        kind = self.random.choice(kinds)
        fitting = [
            note
            for note in self.model.notes
            if (note.kind, note.is_live) == (kind, live) and not note.is_set_aside and note is not other_than
        ]
        note = self.random.choice(fitting) if fitting else self.create(kind)
        if note.is_live and not live:
            forget_by_tool(self, note)
        return note

    def create(self, kind):
        text = self.model.new_text(kind)
        if kind == OWN_NOTE:
            (self.ours.vault / f"Note {len(self.model.notes)}.md").write_text(f"{text}\n", encoding="utf-8")
            read_the_vault(self, None)
            id = self.ours.tool("memory_search", query=min(numbers_in(text)), search_mode="keyword")["results"][0]["id"]
            return self.model.add(id, kind, State(text))
        if kind == DOCUMENT:
            result = self.ours.tool("memory_ingest", content=text, chunk_size=150, chunk_overlap=0, **PLACE)
            return self.model.add(result["parent_id"], kind, State(text))
        state = State(text, ("queues",), f"deploy {self.model.number()}*")
        lesson = {"document_type": "lesson", "importance_score": 1.0} if kind == LESSON else {}
        result = self.ours.tool("memory_store", **state._asdict(), **lesson, **PLACE)
        note = self.model.add(result["memory"]["id"], kind, state)
        if kind == LESSON:
            upkeep(self, None)
        return note

    def correct(self, note):
        """Tell the model of a correction, and return the text for the step to write."""
        note.becomes(content=self.model.corrected(note.now.content))
        return note.now.content

    def earlier_version(self, note):
        """Tell the model that an earlier version is back, and return its number for the step to restore."""
        if len(note.states) == 1:
            edit_by_tool(self, note)
        version = self.random.choice(versions_of(self.ours, note))
        note.becomes(**State.of(version)._asdict())
        return version["version"]

    def file_of(self, note):
        (path,) = (path for path, text in self.ours.files().items() if note.now.content in text)
        return path

    def correct_the_file(self, note):
        """Edit the file by hand, and return the text that it has now. Neither the store nor the model is told."""
        file, text = self.file_of(note), self.model.corrected(note.now.content)
        file.write_text(file.read_text(encoding="utf-8").replace(note.now.content, text), encoding="utf-8")
        return text


def versions_of(place, note):
    """The earlier versions, oldest first."""
    return place.tool("memory_history", id=note.id, limit=200)["versions"][::-1]


def is_replaced(old, heir):
    old.is_live = False
    heir.becomes(trigger=heir.now.trigger or old.now.trigger)


# Editing


@step()
def edit_by_tool(run, note):
    run.ours.tool("memory_update", id=note.id, content=run.correct(note))


@step()
def edit_by_command(run, note):
    run.ours.cli("edit", note.id, "--content", run.correct(note))


@step()
def edit_by_rest(run, note):
    seen = run.record(note)["version"]
    run.ours.request("PATCH", f"/api/memories/{note.id}", content=run.correct(note), expected_version=seen)


@step()
def change_the_tags(run, note):
    note.becomes(tags=(run.random.choice(["limits", "workers", "capacity"]),))
    run.ours.tool("memory_update", id=note.id, tags=list(note.now.tags))


@step(*SHORT)
def change_the_trigger(run, note):
    note.becomes(trigger=f"deploy {run.model.number()}*")
    run.ours.cli("edit", note.id, "--trigger", note.now.trigger)


@step(DOCUMENT)
def edit_a_chunk(run, note):
    chunk = run.random.choice(run.ours.tool("memory_get", id=note.id, include_chunks=True)["chunks"])
    text = run.model.corrected(chunk["content"])
    note.becomes(content=note.now.content.replace(chunk["content"], text))
    run.ours.tool("memory_update", id=chunk["id"], content=text)


@step(*SHORT)
def store_with_the_policy_update(run, note):
    result = run.ours.tool("memory_store", content=run.correct(note), on_conflict="update", **PLACE)
    assert result["memory"]["id"] == note.id


@step(*SHORT)
def condense_and_restore(run, note):
    original = note.now.content
    run.ours.tool("memory_condense", memories=[{"id": note.id, "summary": run.correct(note)}])
    check(run)
    note.becomes(content=original)
    run.ours.tool("memory_restore", id=note.id)


@step()
def import_by_tool(run, note):
    run.ours.tool("memory_import", data=[{"id": note.id, "content": run.correct(note)}], overwrite=True)


@step()
def import_a_corrected_export(run, note):
    file, before = run.folder / "corrected.json", note.now.content
    export = run.ours.cli("export")
    (item,) = (item for item in export["memories"] if item["id"] == note.id)
    item["content"] = item["content"].replace(before, run.correct(note))
    file.write_text(json.dumps(export), encoding="utf-8")
    run.ours.cli("import", file, "--overwrite")


@step()
def restore_a_version_by_tool(run, note):
    run.ours.tool("memory_version_restore", id=note.id, version=run.earlier_version(note))


@step()
def restore_a_version_in_the_dashboard(run, note):
    run.ours.request("POST", f"/api/dashboard/memories/{note.id}/revert", version=run.earlier_version(note))


@step()
def write_against_a_stale_version(run, note):
    seen, text = run.record(note)["version"], run.model.corrected(note.now.content)
    edit_by_tool(run, note)
    stale = {"expected_version": seen}
    for tool, arguments in [
        ("memory_update", {"content": text}),
        ("memory_version_restore", {"version": seen}),
        ("memory_forget", {}),
    ]:
        with pytest.raises(VersionConflict):
            run.ours.tool(tool, id=note.id, **arguments, **stale)
    for method, path, body in [
        ("PATCH", f"/api/memories/{note.id}", {"content": text}),
        ("POST", f"/api/dashboard/memories/{note.id}/revert", {"version": seen}),
        ("POST", f"/api/dashboard/memories/{note.id}/forget", {}),
    ]:
        assert run.ours.http.request(method, path, json=body | stale).status_code == 409
    code, _, error = run.ours.command("edit", note.id, "--content", text, "--expected-version", seen)
    assert code == 1
    assert "Nothing was changed" in error


# Retiring and restoring


@step()
def forget_by_tool(run, note):
    note.is_live = False
    run.ours.tool("memory_forget", id=note.id)


@step()
def forget_by_command(run, note):
    note.is_live = False
    run.ours.cli("forget", note.id)


@step()
def forget_in_the_dashboard(run, note):
    note.is_live = False
    run.ours.request("POST", f"/api/dashboard/memories/{note.id}/forget")


@step(live=False)
def restore_by_tool(run, note):
    note.is_live = True
    run.ours.tool("memory_restore", id=note.id)


@step(live=False)
def restore_by_command(run, note):
    note.is_live = True
    run.ours.cli("forget", note.id, "--undo")


@step(live=False)
def restore_in_the_dashboard(run, note):
    note.is_live = True
    run.ours.request("POST", f"/api/dashboard/memories/{note.id}/restore")


@step(*MIRRORED, live=False)
def edit_while_retired_and_restore(run, note):
    edit_by_tool(run, note)
    check(run)
    restore_by_tool(run, note)


@step()
def supersede_by_storing(run, note):
    text = run.model.new_text(FACT)
    result = run.ours.tool("memory_store", content=text, supersedes=[note.id], **PLACE)
    run.model.add(result["memory"]["id"], FACT, State(text, trigger=note.now.trigger))
    note.is_live = False


@step(*SHORT)
def store_with_the_policy_supersede(run, note):
    text = run.model.corrected(note.now.content)
    result = run.ours.tool("memory_store", content=text, on_conflict="supersede", **PLACE)
    run.model.add(result["memory"]["id"], FACT, State(text, trigger=note.now.trigger))
    # Restored, it would leave a later policy two notes of one fact to choose from.
    note.is_live, note.is_set_aside = False, True


@step()
def supersede_by_command(run, note):
    heir = run.pick(SHORT, other_than=note)
    is_replaced(note, heir)
    run.ours.cli("edit", heir.id, "--supersedes", note.id)


@step()
def settle_in_the_dashboard(run, note):
    heir = run.pick(SHORT, other_than=note)
    is_replaced(note, heir)
    run.ours.request("POST", f"/api/dashboard/memories/{heir.id}/settle", earlier_id=note.id, keep="new")


# Upkeep


@step()
def upkeep(run, _):
    run.ours.cli("consolidate")
    core = run.ours.tool("core_memory_get", **PLACE)["content"]
    assert numbers_in(core) == {
        number for note in run.model.live() if note.kind == LESSON for number in numbers_in(note.now.content)
    }


@step(FACT)
def merge_a_copy(run, note):
    copy = run.model.add(f"copy-{len(run.model.notes)}", FACT, note.now)
    item = {"id": copy.id, **note.now._asdict(), "tags": list(note.now.tags), **PLACE}
    run.ours.tool("memory_import", data=[item])
    run.ours.http.runtime.store().indexer.catch_up()
    run.ours.tool("memory_consolidate")
    (merged,) = (one for one in (note, copy) if run.record(one)["valid_to"])
    merged.is_live, merged.is_set_aside = False, True


@step(*MIRRORED)
def expire(run, note):
    run.ours.tool("memory_update", id=note.id, expires_at="2020-01-01")
    note.is_live, note.is_set_aside = False, True
    upkeep(run, None)


# The vault


@step()
def read_the_vault(run, _):
    assert run.ours.tool("vault_sync", vault_path=str(run.ours.vault))["errors"] == []


@step()
def write_the_vault(run, _):
    run.ours.cli("sync")


@step()
def edit_the_file(run, note):
    note.becomes(content=run.correct_the_file(note))
    read_the_vault(run, None)


@step()
def edit_the_file_while_the_tags_change(run, note):
    """Each side changes another field, so both changes hold."""
    text = run.correct_the_file(note)
    change_the_tags(run, note)
    note.becomes(content=text)
    read_the_vault(run, None)


@step(FACT, LESSON, OWN_NOTE)
def edit_the_file_and_then_the_memory(run, note):
    """Both sides change the text. The later holds, and the other can still be read."""
    note.becomes(content=run.correct_the_file(note))
    edit_by_tool(run, note)
    read_the_vault(run, None)
    assert note.id in json.dumps(run.ours.cli("review"))


@step()
def remove_the_file_and_put_it_back(run, note):
    file = run.file_of(note)
    run.pick(MIRRORED, other_than=note)  # An empty vault is taken for one that is not mounted.
    aside = file.rename(run.folder / "aside.md")
    note.is_live = False
    read_the_vault(run, None)
    check(run)
    aside.rename(file)
    note.is_live = True
    read_the_vault(run, None)


@contextmanager
def apart_from_the_teammate(run, note):
    """Both clones start alike. What each changes within the block is then merged into ours."""
    run.ours.commit()
    run.theirs.pull(run.ours)
    assert State.of(run.theirs.tool("memory_get", id=note.id)["memory"]) == note.now
    yield
    run.theirs.commit()
    run.ours.commit()
    run.ours.pull(run.theirs)


@step(*MIRRORED)
def merge_a_teammates_edit(run, note):
    with apart_from_the_teammate(run, note):
        change_the_tags(run, note)
        run.theirs.tool("memory_update", id=note.id, content=run.correct(note))


@step(*MIRRORED)
def merge_a_teammates_forgetting(run, note):
    other = run.pick(KINDS, other_than=note)
    with apart_from_the_teammate(run, note):
        edit_by_tool(run, other)
        run.theirs.tool("memory_forget", id=note.id)
    note.is_live = False


@step()
def export_into_a_new_store(run, _):
    file = run.folder / f"{run.model.number()}.json"
    run.ours.cli("export", "--out", file)
    with workplace(file.with_suffix(".db")) as new:
        new.cli("import", file)
        check_what_is_live(new, run.model)
        check_chunks(new, run.model)
        check_ties(new, run.model)


# What must hold after every step


def check_what_is_live(place, model):
    items = place.tool("memory_list", limit=100)["items"]
    live = {item["id"]: State.of(item) for item in items if not item["parent_id"]}
    assert live == {note.id: note.now for note in model.live()}


def check_history(run):
    for note in run.model.notes:
        states = map(State.of, [*versions_of(run.ours, note), run.record(note)])
        # Each is looked for after the one before. Others may lie between, such as one side of a merge.
        assert [state for state in note.states if state not in states] == [], note.id


def check_search(place, model, gone):
    def found(number):
        hits = place.tool("memory_search", query=number, search_mode="keyword", detail_level="full")["results"]
        return {hit["memory"]["parent_id"] or hit["memory"]["id"] for hit in hits}

    for note in model.live():
        assert found(max(numbers_in(note.now.content))) == {note.id}
    for number in sorted(gone):
        assert found(number) == set(), number


def check_chunks(place, model):
    for note in model.live():
        chunks = place.tool("memory_get", id=note.id, include_chunks=True)["chunks"]
        expected = numbers_in(note.now.content) if note.kind == DOCUMENT else set()
        assert numbers_in(" ".join(chunk["content"] for chunk in chunks)) == expected, note.id


def check_ties(place, model):
    """Hooks do not run on PostgreSQL, so this reads the index that they read."""
    with place.http.runtime.store().database.read(EVERYTHING) as tx:
        patterns = code_ties.find(tx, "command", (NAMESPACE,))
        live = memories.by_key(tx, [key for _, key in patterns], LIVE)
    tied = {(live[key].id, pattern) for pattern, key in patterns if key in live}
    assert tied == {(note.id, note.now.trigger) for note in model.live() if note.now.trigger}


def check_files(place, model):
    texts = place.files().values()
    for note in model.live():
        assert sum(note.now.content in text for text in texts) == 1, note.id
    # Forgetting leaves a user's own file as it is.
    left = " ".join(note.now.content for note in model.notes if note.kind == OWN_NOTE)
    assert numbers_in(" ".join(texts)) & model.numbers_that_are_gone() <= numbers_in(left)


def check(run, held_before=frozenset()):
    ours, model = run.ours, run.model
    check_what_is_live(ours, model)
    check_history(run)
    check_search(ours, model, held_before - model.numbers_that_hold())
    check_chunks(ours, model)
    check_ties(ours, model)
    check_files(ours, model)
    assert numbers_in(ours.tool("core_memory_get", **PLACE)["content"]) <= model.numbers_that_hold()


@pytest.fixture
def run(seed, address, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # A user's own notes get the name of their vault as their namespace.
    our_vault, their_vault = (tmp_path / owner / NAMESPACE for owner in ("ours", "theirs"))
    our_vault.mkdir(parents=True)
    with workplace(address, our_vault) as ours, workplace(tmp_path / "theirs.db", their_vault) as theirs:
        ours.git("init", "--initial-branch", "main")
        ours.share()
        ours.commit()
        ours.git("clone", our_vault, their_vault)
        theirs.share()
        yield Run(seed, ours, theirs, tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_route_loses_what_was_said(run):
    taken = []
    try:
        # Shuffled rounds, unlike free draws, take every route whatever the seed.
        for _ in range(ROUNDS):
            for function, kinds, live in run.random.sample(STEPS, len(STEPS)):
                note = run.pick(kinds, live=live)
                taken.append(f"{function.__name__}: the {note.kind} {note.id}")
                held_before = run.model.numbers_that_hold()
                function(run, note)
                check(run, held_before)
        check_search(run.ours, run.model, run.model.numbers_that_are_gone())
    except BaseException as error:
        error.add_note("\n".join(["The steps, of which the last failed:", *taken]))
        raise
