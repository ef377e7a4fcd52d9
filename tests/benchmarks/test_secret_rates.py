import json

import pytest

from benchmarks import secrets
from benchmarks.errors import BenchmarkError


def test_both_rates_are_counted_without_the_marks(tmp_path, capsys):
    lists = {
        "forms": [{"text": "pass⁂word=hun⁂ter22", "secret": "hunt⁂er22"}, {"text": "hunter22", "secret": "hun⁂ter22"}],
        "look_alikes": [{"text": "pass⁂word=hunter22"}, {"text": "plain"}, {"text": "words"}],
    }
    for name, rows in lists.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    secrets.main(["--data", str(tmp_path), "--json"])
    assert json.loads(capsys.readouterr().out) == {
        "secrets caught": {"count": 1, "of": 2},
        "look-alikes spoiled": {"count": 1, "of": 3},
    }


def test_a_missing_list_is_an_error(tmp_path):
    with pytest.raises(BenchmarkError, match="missing or empty"):
        secrets.main(["--data", str(tmp_path)])
