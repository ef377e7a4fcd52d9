"""Operations that a teammate's Memwell runs on the team's server."""

from tests.support.team import join, member, team_server


def test_a_note_goes_to_the_server_and_no_local_database_appears(address, home):
    with team_server(address) as server, member(join(home, server.url, server.key("ann"))) as ann:
        ann.warm_up()
        stored = ann.call("memory_store", {"content": "Deploys need a green smoke test first."})["memory"]
        found = ann.call("memory_search", {"query": "smoke test"})
        assert [hit["id"] for hit in found["results"]] == [stored["id"]]
        assert server.runtime.call("memory_get", {"id": stored["id"]})["memory"]["namespace"] == "team"
    assert not list(home.rglob("*.db"))
