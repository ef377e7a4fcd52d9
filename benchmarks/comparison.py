"""The report of a run that sets the same figures side by side."""

import json
from collections.abc import Mapping
from typing import Any

from benchmarks import command, hardware
from benchmarks.workspace import chosen_models

Figures = Mapping[str, float]
"""By name, with its unit. Less is better."""


def report(
    figures: Mapping[str, Figures],
    plan: Mapping[str, Any],
    *,
    as_json: bool,
    note: str | None = None,
    findings: Mapping[str, Any] | None = None,
) -> None:
    """Print each contender's figures, and their ratios to those of the first. `findings` join the JSON."""
    (first, base), *others = figures.items()
    ratios = {f"{name} / {first}": {key: own[key] / base[key] for key in base} for name, own in others}
    machine, models = hardware.describe(), chosen_models()
    if as_json:
        conditions = {"plan": plan, "models": models, "hardware": machine, **({"note": note} if note else {})}
        print(json.dumps(conditions | {"figures": figures, "ratios": ratios, **(findings or {})}, indent=2))
        return
    columns = {**figures, **ratios}
    rows = [[key, *(f"{column[key]:,.2f}" for column in columns.values())] for key in base]
    print(command.table([["", *columns], *rows]), end="\n\n")
    print(*filter(None, (note, command.describe_settings({**plan, **models}), hardware.in_words(machine))), sep="\n")
