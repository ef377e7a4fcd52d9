import pytest


def test_tags_are_listed_merged_into_the_commonest_and_brought_back(cli, add, memory):
    first = add("Add columns first", "--tag", "migrations", "--tag", "Redis")
    second = add("Drop columns last", "--tag", "migration", "--tag", "redis")
    third = add("Never rename a column", "--tag", "migrations", "--tag", "api v1", "--tag", "api v2")
    fourth = add("Keys expire", "--tag", "REDIS")

    def tags():
        return [memory.get(id)["memory"]["tags"] for id in (first, second, third, fourth)]

    before = tags()
    assert cli("tags").out.splitlines()[0] == "2\t0.91\tmigrations"
    assert cli("tags", "preview").out.splitlines() == [
        "1\tREDIS → redis",
        "1\tRedis → redis",
        "1\tmigration → migrations",
    ]
    assert len(cli("tags", "preview", "--threshold", "0.999", "--json").json["changes"]) == 2
    assert cli("tags", "apply", "--namespace", "other").err == "No tags mean the same.\n"
    assert tags() == before

    assert "Retagged 3 memories" in cli("tags", "apply").err
    assert tags() == [["migrations", "redis"], ["migrations", "redis"], before[2], ["redis"]]
    memory.update(fourth, tags=["cache"])
    assert cli("tags", "undo", "--json").json == {"memories_updated": 2, "changed_since": 1}
    assert tags() == [*before[:3], ["cache"]]
    assert cli("tags", "undo").failed_with("no merge to undo")


def test_a_preview_without_the_model_fails(cli, no_model, add):
    add("Keys expire", "--tag", "redis")
    assert cli("tags", "preview").code == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--working-dir", "$HOME/x"], "control character"),
        (["--working-dir", "a..b"], "`..`"),
        (["--working-dir", "file/x"], "file"),
        (["--working-dir"], "needs a value"),
        (["--working-dir", "x", "--db", "y"], "not both"),
    ],
)
def test_an_unusable_working_directory_is_refused(cli, home, arguments, cause):
    (home / "file").touch()
    assert cli(*arguments).failed_with(cause)
