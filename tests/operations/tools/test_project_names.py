"""The names, relations and themes that are learned from notes in ordinary prose."""

import pytest

from memwell.errors import InvalidInput, NotFound

NOTES = {
    "depends": "The payment service depends on the ledger service and on Stripe.",
    "retries": "Refunds are retried twice by the payment service.",
    "owner": "The ledger service is owned by Dana Smith.",
    "manager": "Dana Smith reports to Ravi Patel.",
    "away": "Dana is away in June.",
    "short": "Never write to the ledger by hand.",
    "buttons": "Buttons have rounded corners.",
}


@pytest.fixture
def shop(load):
    load([{"id": id, "content": text} for id, text in NOTES.items()])


@pytest.fixture
def names(memory):
    return lambda: {one["name"]: one["type"] for one in memory.call("memory_graph")["entities"]}


@pytest.fixture
def notes_of(memory):
    return lambda name: {one["id"] for one in memory.call("memory_graph", entity=name, limit=1)["memories"]}


@pytest.fixture
def relations(memory):
    def of(name):
        ties = memory.call("memory_graph", entity=name)["entities"][0]["relationships"]
        return {
            (one["type"], one["target_entity"], *one["memory_ids"]) for one in ties if one.get("direction") == "out"
        }

    return of


def test_parts_and_people_are_found_with_their_short_forms(shop, names, notes_of):
    parts = {"payment service": "concept", "ledger service": "concept", "Stripe": "tool"}
    assert names() == parts | {"Dana Smith": "person", "Ravi Patel": "person"}
    assert notes_of("the ledger services") == {"depends", "owner", "short"}
    assert notes_of("Dana") == {"owner", "manager", "away"}


def test_a_name_is_known_from_its_second_note_on(memory, remember, names, notes_of):
    first = remember("Restart the tile cache after `make_tiles` has run.")
    assert names() == {}
    second = remember("Only make_tiles may fill the tile cache.")
    assert set(names()) == {"tile cache", "make_tiles"}
    assert notes_of("tile cache") == {first, second}


def test_a_stated_relation_names_its_note_and_ends_with_it(shop, memory, relations):
    expected = {("depends_on", "ledger service", "depends"), ("depends_on", "Stripe", "depends")}
    assert relations("payment service") == expected
    assert ("owns", "ledger service", "owner") in relations("Dana Smith")
    memory.call("memory_forget", id="owner")
    assert relations("Dana Smith") == {("reports_to", "Ravi Patel", "manager")}


@pytest.mark.parametrize(
    "text",
    [
        "{} no longer depends on {}.",
        "{} depends on {}?",
        "If {} depends on {}, stop.",
        "It is not true that {} uses {}.",
        "The tests for {} use {}.",
        "{} needs {}'s key.",
    ],
)
def test_what_is_denied_or_asked_is_no_relation(remember, relations, text):
    remember(text.format("Redis", "Kafka"))
    assert relations("Redis") == set()


@pytest.mark.parametrize(
    "text", ["Redis and Grafana use Kafka.", "Redis, which is old, uses Kafka.", "Redis runs at night and reads Kafka."]
)
def test_a_relation_is_found_beyond_a_second_subject_or_a_clause(remember, relations, text):
    note = remember(text)
    assert relations("Redis") == {("uses", "Kafka", note)}


def test_a_store_declares_names_and_earlier_notes_are_linked(memory, remember, notes_of, relations):
    earlier = remember("Year end closes the big book for a day.")
    named = [{"name": "big book", "type": "project"}, {"name": "Finance", "type": "team"}]
    ties = [{"source": "Finance", "target": "big book", "type": "owns"}]
    later = remember("They look after it now.", entities=named, relationships=ties)
    assert notes_of("big book") == {earlier, later}
    assert relations("Finance") == {("owns", "big book", later)}
    (mention,) = memory.call("memory_unlinked_mentions", id=earlier)["mentions"]
    assert (mention["id"], mention["shared_entities"]) == (later, ["big book"])


def test_merging_renaming_and_dismissing_last(shop, memory, remember, names, notes_of):
    def edit(action, entity, to=None):
        memory.call("memory_entity_edit", action=action, entity=entity, to=to)

    edit("merge", "payment service", "ledger service")
    edit("rename", "ledger service", "Books")
    edit("dismiss", "Stripe")
    later = remember("The payment service calls Stripe at night.")
    assert set(names()) == {"Books", "Dana Smith", "Ravi Patel"}
    assert notes_of("Books") == notes_of("payment service") == {"depends", "retries", "owner", "short", later}
    edit("restore", "Stripe")
    assert "Stripe" in names()
    with pytest.raises(NotFound):
        edit("dismiss", "Nobody")
    with pytest.raises(InvalidInput, match="merge them"):
        edit("rename", "Stripe", "Dana Smith")


def test_a_question_of_two_steps_brings_its_chain_and_shows_the_path(shop, memory):
    asked = "Who manages the owner of the ledger service?"
    hits = {hit["id"]: hit for hit in memory.search(asked, use_graph=True, limit=4)["results"]}
    assert hits["manager"]["path"] == [{"id": "owner", "through": "Dana Smith"}]
    context = memory.call("memory_query", query=asked)["context"]
    assert context.index(NOTES["owner"]) < context.index(f"via owner [names Dana Smith]\n{NOTES['manager']}")


def test_an_untitled_note_has_a_label_in_lists(shop, memory):
    assert {one["label"] for one in memory.call("memory_manifest")["entries"]} == set(NOTES.values())
    assert memory.call("memory_graph", entity="Ravi Patel")["memories"][0]["label"] == NOTES["manager"]


def test_themes_are_the_projects_subjects(memory, load):
    subjects = {
        "refund": ["A refund needs approval", "Each refund is paid to the card", "A failed refund payment is retried"],
        "seat": ["A seat is held for ten minutes", "The seat map shows free rows", "Changing a seat costs nothing"],
    }
    load([{"id": f"{word}{at}", "content": text} for word, texts in subjects.items() for at, text in enumerate(texts)])
    found = memory.call("memory_communities")["communities"]
    assert {one["name"].split(",")[0]: {id[:-1] for id in one["member_memory_ids"]} for one in found} == {
        word: {word} for word in subjects
    }


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["One note"],
        ["支付服务依赖账本服务。", "账本服务每晚备份。"],
        ["Der Zahlungsdienst nutzt das Hauptbuch.", "Das Hauptbuch wird nachts gesichert."],
        [f"The widget service has rule {number}." for number in range(60)],
    ],
)
def test_odd_stores_give_a_sensible_answer(memory, load, names, texts):
    if texts:
        load([{"content": text} for text in texts])
    themes = memory.call("memory_communities", limit=200)
    assert sum(one["size"] for one in themes["communities"]) == len(texts)
    assert ("too few" in themes["instruction"]) == (len(texts) < 2)
    assert set(names()) <= {"Hauptbuch", "widget service"}
    assert len(memory.call("memory_questions")["questions"]) <= 3


def test_the_names_come_back_after_a_rest(shop, memory, names):
    before = names()
    memory._runtime.rest()
    assert names() == before
