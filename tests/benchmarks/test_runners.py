import os
import sys
from pathlib import Path

import pytest

from benchmarks import quality, speed, windows
from benchmarks.datasets import load
from benchmarks.errors import BenchmarkError
from benchmarks.reference_reranker import Reranker
from benchmarks.systems import SYSTEMS, require_stored
from benchmarks.timing import Timing
from benchmarks.workspace import isolated


@pytest.mark.parametrize("system", SYSTEMS)
def test_quality_scores_each_set_and_kind(report, beir, longmemeval, system):
    notes, haystacks = report(quality, beir, longmemeval, "--system", system)["sets"]
    assert notes["overall"]["metrics"]["any@1"] == 0.5
    assert notes["by_kind"]["easy"]["metrics"]["any@1"] == 1
    assert set(notes["by_kind"]["chatter"]["metrics"]) == {"silent"}
    assert haystacks["collections"] == 2
    assert haystacks["overall"]["metrics"]["any@1"] == 1
    assert "silent" not in haystacks["overall"]["metrics"]


def test_misses_show_what_was_wanted_and_what_came(beir, capsys):
    quality.main([str(beir), "--misses"])
    printed = capsys.readouterr().out
    assert "q2 (mislabelled): roll back a release" in printed
    assert "wanted  answer_tax: Invoices round VAT" in printed
    assert "got     answer_deploy: Roll back" in printed
    assert "q1 (easy)" not in printed


def test_limit_takes_the_first_collections(report, longmemeval):
    assert report(quality, longmemeval, "--limit", 1)["sets"][0]["collections"] == 1


def test_a_warning_fails_the_run(beir):
    with pytest.raises(BenchmarkError, match="no_such_argument"):
        quality.main([str(beir), "--set", "no_such_argument=1"])


def test_a_store_may_warn_once_for_each_conflict():
    result = {"stored": True, "conflicts": [{"id": "a"}], "warnings": ["It may conflict with a."]}
    require_stored(result)
    with pytest.raises(BenchmarkError, match="No model"):
        require_stored(result | {"warnings": [*result["warnings"], "No model."]})


@pytest.mark.parametrize(
    ("arguments", "rerank", "reranks"), [({}, True, True), ({}, False, False), ({"rerank": False}, True, False)]
)
def test_the_reference_reranks_unless_told_not_to(beir, monkeypatch, arguments, rerank, reranks):
    read = []
    monkeypatch.setattr(Reranker, "_score", lambda _, query, text: read.append(text) or 0)
    with isolated() as workspace, workspace.filled("reference", next(load(beir)).documents, arguments) as system:
        system.search("mail", rerank=rerank)
    assert bool(read) == reranks


def test_set_reaches_the_search(report, beir):
    (notes,) = report(quality, beir, "--set", "limit=1", "--set", "detail_level=full", "--misses")["sets"]
    assert list(notes["misses"][0]["got"]) == ["answer_deploy"]


@pytest.mark.parametrize("system", SYSTEMS)
def test_kept_stores_are_reused_unchanged_and_hold_no_labels(report, beir, tmp_path, system):
    stores = tmp_path / "stores"

    def contents():
        return {file: file.read_bytes() for file in stores.rglob("*") if file.is_file()}

    first = report(quality, beir, "--system", system, "--stores", stores)
    kept = contents()
    assert report(quality, beir, "--system", system, "--stores", stores) == first
    assert contents() == kept
    assert any(b"Mailpit" in data for data in kept.values())
    assert not any(b"answer_" in data for data in kept.values())


def test_other_documents_get_another_kept_store(beir, tmp_path):
    documents = next(load(beir)).documents
    with isolated(tmp_path / "stores") as workspace:
        for document in documents:
            with workspace.filled("reference", [document], {}) as system:
                assert system.search("anything").ids == [document.id]


def test_a_run_sees_no_settings_but_the_models(monkeypatch):
    monkeypatch.setenv("MCP_API_NAMESPACE", "mine")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "mine")
    monkeypatch.setenv("MCP_MEMORY_MODEL", "chosen")
    here = Path.cwd()
    with isolated():
        assert not {"MCP_API_NAMESPACE", "CLAUDE_PROJECT_DIR"} & set(os.environ)
        assert os.environ["MCP_MEMORY_MODEL"] == "chosen"
        assert Path(os.environ["MCP_MEMORY_CONFIG_PATH"]).read_text() == "{}"
        assert Path.cwd() != here
    assert os.environ["MCP_API_NAMESPACE"] == "mine"
    assert Path.cwd() == here


def test_speed_compares_with_the_reference_and_across_sizes(report):
    result = report(speed, 30, 10, "--turns", 3, "--default-mode-turns", 1, "--warm-up", 1)
    times = result["milliseconds"]
    assert list(times) == ["memwell at 10", "memwell at 30", "reference at 30"]
    assert list(times["reference at 30"]) == ["search without reranking", "search in default mode", "store"]
    assert list(result["ratios"]) == ["reference at 30 / memwell at 30", "memwell at 30 / memwell at 10"]
    assert result["ratios"]["reference at 30 / memwell at 30"]["store"]["p95"] == pytest.approx(
        times["reference at 30"]["store"]["p95"] / times["memwell at 30"]["store"]["p95"]
    )


def test_speed_prints_tables_and_hardware(capsys):
    speed.main(["10", "--turns", "2", "--default-mode-turns", "1", "--warm-up", "1"])
    printed = capsys.readouterr().out
    assert all(
        text in printed for text in ("without reranking: memwell", "default mode: reference at 10", "p95", "cores")
    )


def test_timing_gives_the_median_and_the_nearest_rank_p95():
    assert Timing.of(range(100, 0, -1)) == Timing(median=50.5, p95=95)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts shared pages")
def test_windows_compares_the_start_and_the_memory(capsys):
    windows.main(["--size", "30", "--starts", "1"])
    assert "PSS of 5 servers" in capsys.readouterr().out
