import pytest

from memwell import journal
from tests.support.agent import Client, is_running, jobs, problems, wait_until, write
from tests.support.server import posix_only

pytestmark = posix_only

WEBHOOKS = "Stripe webhooks must be verified against the raw body, before any middleware parses it."
REFUNDS = "Refunds above 500 € need a second approver; see api/refunds.py."
PUSHING = "We decided to run the linter before every push to the shared remote."
FIX = "'Error: lock file is held by another process' means a stale runner: run make unlock."
LEARNED = "Invoice numbers come from one sequence per country, because the tax office demands it."


@pytest.fixture
def wait_for_worker(reviewer, home, tmp_path, monkeypatch):
    """Python itself notes the id of each detached worker, which nothing else would tell."""
    noted = write(tmp_path / "site" / "workers", "")
    script = "import os, sys\nif 'memwell.agents.worker' in sys.orig_argv:\n"
    write(
        noted.with_name("sitecustomize.py"),
        f"{script}    with open({str(noted)!r}, 'a') as f: print(os.getpid(), file=f)",
    )
    monkeypatch.setenv("PYTHONPATH", str(noted.parent), prepend=":")

    def wait(count=0):
        wait_until(lambda: len(ids := noted.read_text().split()) >= count and not any(map(is_running, ids)))

    yield wait
    wait()


def work(client):
    client.start()
    assert WEBHOOKS in client.prompt("Why do the Stripe webhooks fail once the middleware has parsed the body?")
    assert REFUNDS in client.read("api/refunds.py")
    assert PUSHING in client.run("git commit -am 'Fix' && git push")["permissionDecisionReason"]
    assert client.run("git push") == {}
    assert FIX in client.fail("09:14:02 Error: lock file /srv/7/db.lock is held by another process")
    client.say("We decided to keep one queue for each tenant of the billing service.", "assistant")
    assert client.send("Stop") == client.send("PreCompact", trigger="auto") == {}
    assert "for shop" in client.start("compact")
    assert REFUNDS in client.read("api/refunds.py")
    client.say("We talked at length about how invoices are numbered. " * 12)
    client.end()


def test_ten_working_days_teach_each_thing_once(project, home, memory, remember, reviewer, configure, wait_for_worker):
    # They are unimportant, so that the start leaves them to their own hooks.
    for text in (WEBHOOKS, REFUNDS, FIX):
        remember(text, importance_score=0.2)
    remember(PUSHING, trigger="git push*", hold=True, importance_score=0.2)
    reviewer.proposes(LEARNED)
    work(Client(project, installed=True))
    wait_for_worker(1)
    assert LEARNED in Client(project, installed=True).start()

    configure(hooks={"extract_on_compact": True, "extract_on_session_end": True})
    for _ in range(9):
        work(Client(project))
    learned = [note["content"] for note in memory.list()["items"] if note["source"]]
    assert sorted(learned) == [LEARNED, "We decided to keep one queue for each tenant of the billing service."]
    assert [run["stored"] for run in journal.read(journal.reviews_path(home))] == [1] + [0] * 9
    assert (problems(home), jobs(home)) == ([], [])
