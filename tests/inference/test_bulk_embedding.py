import pytest

from memwell.inference.network import Network
from tests.support.models import model_folder
from tests.support.server import ids, run_python


def test_a_large_import_is_embedded_in_small_batches_with_little_padding(memory, monkeypatch):
    batches = []
    forward = Network._forward

    def watched(network, session, encodings):
        assert not session.get_session_options().enable_cpu_mem_arena
        batches.append([len(encoding) for encoding in encodings])
        return forward(network, session, encodings)

    monkeypatch.setattr(Network, "_forward", watched)
    notes = [{"content": f"Note {number}" + " on retries" * (number % 7)} for number in range(400)]
    long_notes = [{"content": f"The {name} drains slowly at night. " * 400} for name in ("queue", "pool")]

    memory.call("memory_import", data=[*notes[:200], *long_notes, *notes[200:]])
    memory.embed_waiting()

    padded = [len(batch) * max(batch) for batch in batches]
    assert memory.stats()["waiting_for_embedding"] == 0
    assert max(padded) <= 512
    assert sum(padded) < 1.25 * sum(map(sum, batches))


def test_progress_reaches_the_total_though_the_background_does_some_of_the_work(memory):
    memory.call("memory_import", data=[{"content": f"Note {number}"} for number in range(500)])
    reports = []

    total = memory.embed_waiting(lambda *report: reports.append(report))

    assert reports == sorted(reports)
    assert reports[-1:] == ([(total, total)] if total else [])


@pytest.mark.parametrize("first", ["pass", "memory.search('the model is loaded')"], ids=["loading", "embedding"])
def test_a_script_may_end_in_the_middle_of_background_work_and_the_next_one_resumes_it(memory, db_path, first):
    model_folder()
    script = f"""
import sys, time
from memwell import Memwell
memory = Memwell(sys.argv[1])
{first}
memory.call("memory_import", data=[{{"content": f"Fact {{number}} is about our dog"}} for number in range(300)])
time.sleep(0.1)
"""
    done = run_python(script, db_path)

    assert (done.returncode, done.stderr) == (0, "")
    memory.embed_waiting()
    assert memory.stats()["waiting_for_embedding"] == 0
    assert ids(memory.search("pets", search_mode="vector"))
