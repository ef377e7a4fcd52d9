"""`memwell review`, on a store in which release 1 has merged texts that differ."""

import gzip
from contextlib import closing

import apsw
import pytest

from tests.support.merged_store import BRANCHES, CHAIN, FIXTURE, FRENCH, TABS


@pytest.fixture(autouse=True)
def merged_store(db_path):
    db_path.write_bytes(gzip.decompress(FIXTURE.read_bytes()))


@pytest.fixture
def merges(cli):
    """The open earlier merges, by the text that was merged away."""

    def merges():
        items = cli("review", "--kind", "earlier_merge", "--json").json["items"]
        by_text = {case["memories"][1]["content"]: case for case in items}
        assert len(by_text) == len(items)
        return by_text

    return merges


@pytest.mark.parametrize("is_log_trimmed", [False, True])
def test_each_merge_of_different_texts_is_a_case_and_no_deliberate_replacement(db_path, merges, is_log_trimmed):
    if is_log_trimmed:
        with closing(apsw.Connection(str(db_path))) as connection:
            connection.execute("DELETE FROM changes")
    assert merges().keys() == {TABS[1], BRANCHES[1], FRENCH[1], CHAIN[0], CHAIN[1]}


@pytest.mark.parametrize(("keep", "live"), [("both", set(TABS)), ("merged", {TABS[1]}), ("kept", {TABS[0]})])
def test_the_listed_command_settles_a_merge(cli, merges, keep, live):
    (command,) = (verdict["command"] for verdict in merges()[TABS[1]]["verdicts"] if verdict["keep"] == keep)
    assert command in cli("review").out
    assert cli(*command.split()[1:]).code == 0
    assert {item["content"] for item in cli("list", "--json").json["items"]} & set(TABS) == live
    assert "Prefer" not in cli("review").out
    assert cli(*command.split()[1:]).failed_with("No open case")


def test_a_case_closes_for_good_when_the_merged_note_is_restored(cli, merges):
    id = merges()[TABS[1]]["memories"][1]["id"]
    cli("forget", "--undo", id)
    assert TABS[1] not in merges()
    cli("forget", id)
    assert TABS[1] not in merges()


def test_the_list_is_paged_and_bad_verdicts_are_explained(cli):
    first, rest = cli("review", "-n", "2"), cli("review", "--offset", "2")
    assert (first.out.count("earlier_merge:"), rest.out.count("earlier_merge:")) == (2, 3)
    assert "--offset 2" in first.err
    id = first.out.split()[0]
    assert cli("review", id).failed_with("--keep")
    assert cli("review", id, "--keep", "new").failed_with("both, merged, kept")
    assert cli("review", id, "--keep", "both", "--seen", "x").failed_with("--seen")
    assert cli("review", id, "--keep", "both", "--seen", "1").failed_with("each memory")
