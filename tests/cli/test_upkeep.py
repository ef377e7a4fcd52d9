import pytest

START, END = "<!-- mcp-memory:lessons:start -->", "<!-- mcp-memory:lessons:end -->"


@pytest.fixture
def lesson(remember):
    return lambda text, **fields: remember(text, **{"document_type": "lesson", "importance_score": 0.8} | fields)


@pytest.fixture
def core(memory):
    return lambda: memory.call("core_memory_get")["content"]


def test_download_prepares_the_models_that_are_in_use(cli, monkeypatch):
    embedder, reranker, judge = cli("download", "--json").json["models"]
    assert ("MiniLM" in embedder, "ms-marco" in reranker, "nli" in judge.lower()) == (True, True, True)
    monkeypatch.setenv("MCP_NLI_DISABLED", "1")
    assert cli("download").out.splitlines() == [f"{embedder} is ready.", f"{reranker} is ready."]


def test_forget_undo_and_erase(cli, add, found):
    id = add("Invoices go out on Fridays")
    assert "--undo" in cli("forget", id[:8]).out
    assert (found("invoices"), cli("forget", id).code) == ([], 1)
    assert (cli("forget", "--undo", id).code, found("invoices")) == (0, [id])
    assert cli("forget", "--hard", id, stdin=b"n\n", terminal=True).code == 1
    assert "Erased" in cli("forget", "--hard", id, stdin=b"y\n", terminal=True).out
    assert cli("forget", "--undo", id).code == 1


def test_edit_settles_a_conflict_either_way(cli, add, found, memory):
    old, new = add("Pool size is 20"), add("Pool size is 200")
    assert cli("edit", new, "--coexists-with", old).code == 0
    assert memory.call("memory_health")["conflicts"]["unresolved"] == 0
    assert f"Retired {old[:8]}" in cli("edit", new, "--supersedes", old).out
    assert found("pool") == [new]


def test_the_nightly_run_promotes_the_best_lessons(cli, memory, lesson, core):
    memory.call("core_memory_append", text="Be brief")
    lesson("Pin what you install", title="Pin it")
    lesson("The disk filled up", importance_score=0.1, metadata={"corroboration_count": 2}, document_type="incident")
    lesson("Lunch matters little", importance_score=0.1)
    lesson("The merger is secret", access_level="confidential")
    assert cli("consolidate", "--dry-run").code == 0
    assert core() == "Be brief"
    for _ in range(2):
        run = cli("consolidate")
        assert (run.code, run.out, run.err.splitlines()[0]) == (0, "", "Consolidation complete")
        assert core() == f"Be brief\n{START}\n## Lessons\n- The disk filled up\n- Pin it\n{END}"


def test_lines_that_do_not_fit_are_left_out(cli, memory, lesson, core):
    memory.call("core_memory_append", text="x" * 1900)
    lesson("Check the disk. " * 20, importance_score=0.9)
    lesson("Pin it")
    assert cli("consolidate", "--json").json["lessons_promoted"] == 1
    assert core().endswith(f"- Pin it\n{END}")


@pytest.mark.parametrize("is_end_removed", [False, True])
def test_text_after_the_region_is_untouched(cli, memory, lesson, core, is_end_removed):
    lesson("Pin what you install", title=END.replace("<!--", "<!---"))
    cli("consolidate")
    if is_end_removed:
        memory.call("core_memory_replace", old_text=END, new_text="")
    memory.call("core_memory_append", text="Be brief")
    own = core() if is_end_removed else "Be brief"
    cli("consolidate")
    cli("consolidate")
    assert core().startswith(f"{own}\n{START}")
    assert core().count(END) == 1


@pytest.mark.parametrize("change", ["forget", "supersede", "restrict"])
def test_a_lesson_leaves_core_memory_at_once(cli, memory, lesson, core, change):
    id = lesson("Deploy on Fridays")
    cli("consolidate")
    assert "Fridays" in core()
    if change == "forget":
        memory.forget(id)
    elif change == "supersede":
        memory.store("Never deploy on Fridays", supersedes=[id])
    else:
        memory.store("Deploy on Fridays", access_level="restricted")
    assert core() == ""


def test_the_report_names_what_was_retired_and_the_way_back(cli, remember, memory):
    id = remember("The office is closed", expires_at="2026-03-03")
    report = cli("consolidate").err
    assert f'Retired {id[:8]} "The office is closed"\n  It has expired.' in report
    command = report.partition("To bring it back: memwell ")[2].splitlines()[0]
    assert cli(*command.split()).code == 0
    assert memory.get(id)["memory"]["valid_to"] is None
