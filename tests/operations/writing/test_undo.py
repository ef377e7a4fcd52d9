"""Recorded actions are taken back whole, once, and in order."""

import pytest

from memwell.errors import NotFound, VersionConflict
from memwell.operations.core.caller import OWNER
from memwell.operations.core.registry import Effect, LocalOperation
from memwell.operations.upkeep.undoing import undo_action
from memwell.operations.writing import changing, undo
from memwell.records import EVERYTHING, Memory, View
from memwell.storage import conflicts, links, memories, writes


@pytest.fixture
def act(memory):
    """Record `work(context, tx, *memories)` as an action, and return its id."""

    def run(work, *ids):
        def recorded(context):
            with undo.recording(context, "Tidied") as action, context.write() as tx:
                work(context, tx, *(memories.require(tx, id) for id in ids))
            return {"id": action}

        return memory._runtime.run(LocalOperation("act", Effect.WRITE, recorded), {})["id"]

    return run


def take_back(memory, id=None, caller=OWNER):
    return memory._runtime.run(undo_action, {"id": id}, caller)


def stored(memory):
    with memory._runtime.store().database.read(EVERYTHING) as tx:
        rows = memories.by_key(tx, [key for (key,) in tx.rows("SELECT key FROM memories ORDER BY key")])
        tables = ("conflicts", "past_intervals", "cues", "tags", "links WHERE source_kind = 'typed'")
        return [one._replace(version=0) for one in rows.values()], [
            sorted(tx.rows(f"SELECT * FROM {t}")) for t in tables
        ]


def edit(**changes):
    return lambda context, tx, one: changing.edit(context, tx, one, changes, seen=None)


def test_actions_are_undone_in_order_and_leave_the_store_as_it_was(memory, remember, act, clock):
    old = remember("Jobs go through RabbitMQ", trigger="rabbitmqctl *")
    new, insight = remember("The mascot is an otter"), remember("Queues are our weak spot")

    def relate(context, tx, old, new, insight):
        conflicts.save(tx, old, new, "contradicted", "They differ.")
        links.add(tx, "derived_from", [(insight.key, old.key, 1.0)])

    act(relate, old, new, insight)
    states, done = [], []
    for work, ids in [
        (lambda context, tx, old, new: changing.supersede(context, tx, new, [old]), (old, new)),
        (edit(content="The mascot is a heron", tags=("zoo",), is_pinned=True), (new,)),
        (changing.reinstate, (old,)),
        (edit(namespace="blog", scope="project", is_muted=True), (new,)),
    ]:
        clock.advance(seconds=5)
        states.append(stored(memory))
        done.append(act(work, *ids))
    with pytest.raises(VersionConflict, match="nothing was undone"):
        take_back(memory, done[1])
    for id, state in reversed(list(zip(done, states, strict=True))):
        clock.advance(seconds=5)
        assert take_back(memory)["id"] == id
        assert stored(memory) == state
    with pytest.raises(VersionConflict, match="already"):
        take_back(memory, done[0])


def test_an_action_of_several_transactions_is_undone_whole_by_whoever_sees_all_of_it(memory, remember, act):
    remember("Backups run nightly")
    before = stored(memory)

    def create(id, namespace):
        return lambda context, tx: writes.insert(tx, Memory(id, f"Note {id}", scope="project", namespace=namespace))

    def in_three_steps(context):
        with undo.recording(context, "Tidied") as action:
            for work in (create("one", "shop"), create("two", "blog")):
                with context.write() as tx:
                    work(context, tx)
            with context.write() as tx:
                edit(title="First")(context, tx, memories.require(tx, "one"))
        return {"id": action}

    id = memory._runtime.run(LocalOperation("act", Effect.WRITE, in_three_steps), {})["id"]
    with pytest.raises(NotFound):
        take_back(memory, id, OWNER._replace(view=View(("shop",))))
    assert take_back(memory, id)["count"] == 2
    assert stored(memory) == before
