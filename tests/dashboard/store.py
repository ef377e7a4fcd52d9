"""A store as eight months of work might leave it, filled through the product: `python -m tests.dashboard.store PATH`.

A small git repository, which some notes are tied to, is made beside it.
"""

import json
import os
import sys
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest import mock

from huggingface_hub.constants import HF_HOME

from memwell import Memwell
from tests.support.agent import Client, repository, write

_CORPUS = Path(__file__).parents[2] / "benchmarks" / "data" / "coding" / "corpus.jsonl"
_DAY = 86_400

# For each field, the first value whose words a note uses.
_NAMESPACES = {"billing": "invoice dunning payment surcharge", "portal": "portal safari playwright", "parcels": ""}
_DEPARTMENTS = {
    "finance": "invoice dunning payment",
    "operations": "deploy on-call pods staging",
    "security": "secret oidc tenant_id sha256",
    "engineering": "",
}
_TYPES = {
    "decision": "decision: instead",
    "incident": "incident postmortem th-",
    "convention": "never must don't",
    "error_fix": "error failed 502",
    "note": "",
}
_TAGS = {
    "carriers": "carrier brightpost norvex kestrane",
    "database": "postgres database sql migration",
    "deploys": "deploy release rollout",
    "labels": "label",
    "kafka": "kafka topic",
    "testing": "tests playwright",
    "invoices": "invoice",
}
_SCOPES = {
    "user": ("n040", "n076", "n097"),
    "global": ("n021", "n028", "n039", "n042", "n085", "n088", "n089", "n096", "n107"),
    "team": ("n004", "n011", "n023", "n031", "n037", "n048", "n106"),
}

EDITED = "Refund approvals"
REFUNDS = [
    "Refunds above 200 EUR need a second approver.",
    "Refunds above 500 EUR need a second approver. The limit is in `api/refunds.py`.",
    "Refunds above **500 EUR** need a second approver.\n\n- The limit is in `api/refunds.py`.\n"
    "- The approver may not be the person who asked.\n- Credit notes follow within a day.",
]
CONFLICTS = [
    (
        "Local Postgres listens on port 5544 in docker compose.",
        "Local Postgres listens on port 6432 in docker compose.",
    ),
    ("Hotfixes are not allowed on Friday afternoons.", "Hotfixes are allowed on Friday afternoons."),
    (
        "The label printer service keeps a pool of 20 connections, because the depot gateway drops any more.",
        "The label printer service keeps a pool of 50 connections, because the depot gateway drops any more.",
    ),
]
DUPLICATES = [
    (
        "Pickup requests close at 16:00 depot time; later ones roll over to the next working day.",
        "Pickup requests close at 16:00 depot time, and later requests move to the next working day.",
    ),
    (
        "The status page is updated by whoever is on call, before anything is posted in chat.",
        "Whoever is on call updates the status page first, and only then posts in chat.",
    ),
]
# The title and text of an insight, and the note that it rests on with the change that this then gets.
STALE = [
    ("Carrier sandboxes are unreliable", "Do not let a Monday build depend on a sandbox.", "n025", "Sunday", "Friday"),
    ("Checkout has a time budget", "A checkout has to finish before its price lapses.", "n054", "20 min", "45 min"),
]
GAPS = ["what emission factors do we use for the carbon report", "which espresso machine did we order"]


def environment(home):
    """The machine's variables, with nothing of its user's but the model cache."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("MCP_", "CLAUDE", "XDG_"))}
    own = {"HOME": home, "USERPROFILE": home, "CLAUDE_CONFIG_DIR": Path(home, ".claude"), "HF_HOME": HF_HOME}
    return kept | {name: str(value) for name, value in own.items()}


def fill(path):
    project = repository(path.parent / f"{path.stem}-code" / "parcels")
    with TemporaryDirectory() as home:
        variables = environment(home) | {"CLAUDE_PROJECT_DIR": str(project), "MCP_MEMORY_DB_PATH": str(path)}
        days_ago = 240.0
        with (
            mock.patch.dict(os.environ, variables, clear=True),
            Memwell(path, clock=lambda: time.time() - days_ago * _DAY) as memory,
        ):
            for days_ago in _history(memory):  # noqa: B007 - the clock reads it
                pass
            _agent_works(project)
            write(project / "api" / "orders.py", "RETRIES = 5\n")


def _fitting(choices, text):
    return [name for name, words in choices.items() if not words or any(word in text for word in words.split())]


def _history(memory):
    """Do the work, and yield how many days ago each next step was."""
    chance, ids = Random(1), {}
    notes = list(map(json.loads, _CORPUS.read_text(encoding="utf-8").splitlines()))
    for note, days in zip(notes, sorted((20 + 220 * chance.random() ** 1.6 for _ in notes), reverse=True), strict=True):
        yield days
        text = f"{note['title']} {note['text']}".lower()
        scope = next((scope for scope, members in _SCOPES.items() if note["_id"] in members), "project")
        ids[note["_id"]] = memory.store(
            note["text"],
            title=note["title"] or None,
            scope=scope,
            namespace=None if scope in ("user", "global") else _fitting(_NAMESPACES, text)[0],
            department=_fitting(_DEPARTMENTS, text)[0],
            document_type=_fitting(_TYPES, text)[0],
            tags=_fitting(_TAGS, text),
            importance_score=round(chance.triangular(0.1, 1, 0.4), 2),
        )["memory"]["id"]

    yield 18
    refunds = memory.store(REFUNDS[0], title=EDITED, document_type="convention", tags=["refunds"])["memory"]["id"]
    old = memory.store("Services run on Node 20.", title="Node version")["memory"]["id"]
    memory.store("Orders are retried three times; see api/orders.py.", title="Order retries", document_type="decision")
    memory.store("Run the migration check before any push.", title="Before pushing", trigger="git push*")
    for title, insight, source, _, _ in STALE:
        memory.call("memory_reflect", mode="store", title=title, insight=insight, source_ids=[ids[source]])
    for place, pair in enumerate(CONFLICTS + DUPLICATES):
        for days, text in zip((17 - place, 8 - place), pair, strict=True):
            yield days
            memory.store(text)
    yield 3
    memory.store("Bumped every service to Node 22.", title="Node version", supersedes=[old])
    for _, _, source, before, after in STALE:
        memory.update(ids[source], content=memory.get(ids[source])["memory"]["content"].replace(before, after))
    for days, text in zip((2, 0.2), REFUNDS[1:], strict=True):
        yield days
        memory.update(refunds, content=text, changed_by="claude-code")
    for query in (*GAPS, *GAPS, GAPS[0], "how do we roll back a deploy", "carrier rate limits", "refund limit"):
        memory.search(query)
    yield 0
    # This waits until similar memories have been linked.
    memory.call("memory_questions")


def _agent_works(project):
    client = Client(project, installed=True)
    client.start()
    client.prompt("why does the Norvex OAuth token keep getting revoked?")
    client.read("api/refunds.py")
    client.fail('error: prepared statement "s3" already exists')
    client.run("git push origin main")


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("Give the path of a store that does not exist yet.")
    fill(Path(sys.argv[1]).resolve())
