import pytest

from memwell.text.commands import commands_in, is_triggered


@pytest.mark.parametrize(
    "line",
    [
        "git push",
        "git   push --force 2>&1 | tail",
        "make test&&git push",
        "git -C 'my api' push",
        "git --no-pager -c user.name=x --git-dir=a/.git push origin",
        "/usr/bin/git -C api push",
        "(cd api; git push)",
        "echo $(git push)",
        "git \\\n  push",
        "sudo env CI=1 git push",
        'GIT_SSH_COMMAND="ssh -i key" git push',
        "until git push; do sleep 1; done",
        "# don't wait\ngit push # it's late",
        "git commit -F - <<'EOF'\nIt's done\nEOF\ngit push",
        "git commit -F - <<EOF && git push\nDone\nEOF",
        "cat <<EOF\r\nDone\r\nEOF\r\ngit push",
        "grep x <<< word\ngit push",
        "echo $((1 << 2))\ngit push",
    ],
)
def test_each_command_of_a_line_is_matched(line):
    assert is_triggered("git push*", commands_in(line))


@pytest.mark.parametrize(
    "line",
    ["", "git pull", "echo 'a; git push'", 'echo "a \\" | git push"', "cat <<EOF\ngit push\nEOF", "ls # ; git push"],
)
def test_what_is_only_mentioned_is_not(line):
    assert not is_triggered("git push*", commands_in(line))


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        ("make", "make test", True),
        ("make", "makepkg", False),
        ("kubectl delete", "kubectl -n prod delete pod x", True),
        ("git push*", "git -C api commit -m push", False),
        ("git push*", "git stash push", False),
        ("*migrate*", "python manage.py migrate --fake", True),
        ("rm -[rf]*", "rm -r build", True),
        ("sudo *", "sudo ls", True),
        ("psql -c 'DROP TABLE*", "psql -c 'DROP TABLE users'", True),
    ],
)
def test_patterns(pattern, line, expected):
    assert is_triggered(pattern, commands_in(line)) is expected


@pytest.mark.parametrize("line", ["<<a" + "\n" * 50_000, "<<a " * 20_000, '"' * 50_001, "A=1 " * 20_000], ids=len)
def test_a_huge_line_is_survived(line):
    assert not is_triggered("git push*", commands_in(line))
