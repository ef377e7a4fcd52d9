"""The settings. Their meanings are in settings.toml, since hooks load the options on every prompt."""

import json
import tomllib
from pathlib import Path

from memwell.settings.options import CONFIG_KEYS, HTTP_VARIABLES, VARIABLES
from tests.support.reference.markdown import table

MEANINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def blocks():
    yield "## Environment variables"
    yield _table("Variable", VARIABLES)
    yield "### For `memwell serve`"
    yield "Only the [HTTP server](http.md) reads these, when it starts."
    yield _table("Variable", HTTP_VARIABLES)
    yield "## Config keys"
    yield _table("Key", CONFIG_KEYS)


def _table(heading, options):
    missing = [option.name for option in options if option.name not in MEANINGS]
    assert not missing, f"Describe {missing} in tests/support/reference/settings.toml"
    return table(
        [heading, "Default", "Meaning"],
        [[f"`{option.name}`", _default(option.default), MEANINGS[option.name]] for option in options],
    )


def _default(value):
    return "" if value is None else f"`{value if isinstance(value, str) else json.dumps(value)}`"
