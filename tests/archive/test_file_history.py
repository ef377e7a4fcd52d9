import pytest

from memwell.archive.file_history import warning_for
from memwell.storage.archive import sources
from memwell.storage.archive.database import reading
from memwell.workspace.projects import find_project
from tests.support.archive import MARCH, add_commit, add_session

DAY = 86_400_000
FILE = "api/refunds.py"
REVERT = 'Revert "Cache the limits"'


def committed(home, *subjects, files=(FILE,), project="shop"):
    for number, subject in enumerate(subjects):
        add_commit(home, home / project, subject, *files, time=MARCH + number * DAY)


def warning(home, path=FILE):
    with reading(home) as tx:
        found = warning_for(tx, sources.keys_of(tx, find_project(home / "shop", home)), path)
    return found and (found.reason, [commit.item.said for commit in found.commits])


@pytest.fixture(autouse=True)
def projects(home):
    for name in ("shop", "blog"):
        (home / name / ".git").mkdir(parents=True)
        (home / name / ".git" / "HEAD").write_text("ref: refs/heads/main\n")


@pytest.mark.parametrize("revert", [REVERT, "api: revert to polling", "revert: feat: cache", "Roll back the cache"])
def test_a_revert_is_named(home, revert):
    committed(home, "Cache the limits", revert, "Add a log line")
    assert warning(home) == ("revert", [revert])
    assert warning(home, "api/orders.py") is None


def test_fixes_of_one_thing_are_named_without_the_others(home):
    committed(home, "Fix rounding of cents", "fix(api): time out on slow banks", "Add euros", "Fix rounding again")
    assert warning(home) == ("repeated fix", ["Fix rounding again", "Fix rounding of cents"])


def test_fixes_in_a_row_are_named_up_to_three(home):
    fixes = ["Fix the lost receipt", "Fix a crash on zero", "fix: negative totals", "Fix double payment"]
    committed(home, *fixes)
    assert warning(home) == ("repeated fix", fixes[:0:-1])


@pytest.mark.parametrize(
    "subjects",
    [
        ["Fix rounding of cents", "Add euros", "Fix a crash on zero"],
        ["Fix a typo in the name", "Fix another typo in the name", "Fix lint"],
        ["Add a button to revert a refund"],
        [REVERT, "Cache the limits"],
        [REVERT, f'Revert "{REVERT}"'],
        [REVERT, 'Reapply "Cache the limits"'],
        [REVERT, *(f"Add currency {number}" for number in range(10))],
    ],
)
def test_ordinary_or_settled_history_is_silent(home, subjects):
    committed(home, *subjects)
    assert warning(home) is None


def test_changelogs_sweeping_commits_other_projects_and_sessions_are_silent(home):
    committed(home, REVERT, files=["CHANGELOG", "package-lock.json", "api/limits.py"])
    committed(home, 'Revert "Rename everything"', files=[FILE, *(f"{number}.py" for number in range(30))])
    committed(home, REVERT, project="blog")
    add_session(home, home / "shop", "one", [("user", "Revert the cache"), ("edited", FILE)])
    assert [warning(home, path) for path in ("CHANGELOG", "package-lock.json", FILE)] == [None] * 3
    assert warning(home, "api/limits.py") == ("revert", [REVERT])


def test_age_is_counted_from_the_newest_commit(home):
    add_commit(home, home / "shop", REVERT, FILE, time=MARCH - 1_000 * DAY)
    assert warning(home) == ("revert", [REVERT])
    add_commit(home, home / "shop", "Add orders", "api/orders.py")
    assert warning(home) is None
