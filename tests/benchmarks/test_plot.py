import json
from xml.etree import ElementTree

import pytest

from benchmarks import plot, quality, speed
from benchmarks.errors import BenchmarkError


def saved(folder, *reports):
    files = [folder / f"{number}.json" for number in range(len(reports))]
    for file, report in zip(files, reports, strict=True):
        file.write_text(json.dumps(report))
    return list(map(str, files))


def test_the_runners_reports_give_the_same_picture_every_time(report, beir, tmp_path, capsys):
    timed = report(speed, 3, 5, "--turns", 1, "--default-mode-turns", 1, "--warm-up", 1)
    files = saved(tmp_path, report(quality, beir), timed)
    plot.main([*files, "--metric", "any@1", "--output", str(tmp_path / "plot.svg")])
    plot.main([*files, "--metric", "any@1"])
    assert capsys.readouterr().out == (tmp_path / "plot.svg").read_text(encoding="utf-8")
    texts = {element.text for element in ElementTree.parse(tmp_path / "plot.svg").iter()}
    stored = timed["milliseconds"]["memwell at 5"]["store"]["median"]
    assert {"sample", "50.0", "search in default mode", f"{stored:,.1f}", "Reference design"} <= texts


def test_bars_are_in_proportion_and_names_are_escaped(tmp_path, capsys):
    reports = [
        {"system": system, "sets": [{"name": "Q&A <1>", "overall": {"metrics": {"nDCG@10": score}}}]}
        for system, score in (("reference", 0.4), ("memwell", 0.8))
    ]
    plot.main(saved(tmp_path, *reports))
    picture = ElementTree.fromstring(capsys.readouterr().out)
    *_, ours, theirs = picture.findall("{*}rect")
    assert (ours.get("fill"), float(ours.get("width"))) == (plot.COLOURS["memwell"], 2 * float(theirs.get("width")))
    assert "Q&A <1>" in picture.itertext()


@pytest.mark.parametrize("content", [{"figures": {}}, [1], None])
def test_another_file_is_refused(tmp_path, content):
    with pytest.raises(BenchmarkError, match="is not the --json report"):
        plot.main(saved(tmp_path, content))
