"""A person can see why a note was shown, make it quieter, and pin another."""

from memwell.operations.core.caller import Caller
from memwell.operations.recall import receipts, tuning
from memwell.operations.upkeep.undoing import undo_action
from tests.support.agent import Client

NOTE = "The Norvex webhook retries five times, and then gives up silently."
PROMPT = "why is the norvex webhook slow"


def test_a_receipt_keeps_the_prompt_the_words_and_the_cost(memory, remember, client):
    id, run = remember(NOTE), memory._runtime.run
    client.prompt(f"{PROMPT} with ghp_{'a1B2' * 9}")
    client.prompt(PROMPT)
    memory.update(id, content="Nothing retries any more.")
    before = run(receipts.list_recalls, {})
    (receipt,) = before["recalls"]
    assert (receipt["asked"].startswith(PROMPT), "a1B2" in receipt["asked"]) == (True, False)
    assert NOTE in receipt["memories"][0]["shown"]
    assert run(receipts.list_recalls, {}, Caller(is_remote=True))["recalls"][0]["asked"] is None

    memory.forget(id, hard=True)
    after = run(receipts.list_recalls, {})
    assert (after["last_7_days"], after["recalls"][0]["tokens"]) == (before["last_7_days"], receipt["tokens"])
    assert "orvex" not in str(after)


def test_prompts_are_not_kept_if_the_user_says_so(memory, remember, client, configure):
    configure(recall={"keep_prompts": False})
    remember(NOTE)
    client.prompt(PROMPT)
    assert memory._runtime.run(receipts.list_recalls, {})["recalls"][0]["asked"] is None


def test_an_unhelpful_note_is_quiet_for_such_prompts_alone(memory, remember, project):
    id, run = remember(NOTE), memory._runtime.run

    def is_recalled(prompt):
        return NOTE in (Client(project).prompt(prompt) or "")

    assert is_recalled(PROMPT)
    action = run(tuning.mark_unhelpful, {"id": id, "text": PROMPT, "namespace": "shop"})["action"]
    assert not is_recalled("make the Norvex webhook faster")
    assert is_recalled("how many times does the norvex webhook retry")
    assert "not helpful" in run(tuning.try_prompt, {"text": PROMPT})["missed"][0]["reason"]
    run(undo_action, {"id": action})
    assert is_recalled(PROMPT)


def test_a_pinned_note_and_its_successor_open_every_session(memory, remember, project):
    id = remember(NOTE)
    assert NOTE not in (Client(project).start() or "")
    memory.update(id, pinned=True)
    assert NOTE in Client(project).start()
    remember("The Norvex webhook retries twice.", supersedes=[id])
    assert "retries twice" in Client(project).start()
