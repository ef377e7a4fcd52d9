"""Set MEMWELL_SLOW_TESTS=1 to include the sizes that take seconds."""

import os

import pytest

from memwell.errors import InvalidInput
from memwell.operations.all_tools import TOOLS
from tests.limits import cases
from tests.limits.capped import capped
from tests.support.server import posix_only

pytestmark = posix_only

slow = pytest.mark.skipif(not os.environ.get("MEMWELL_SLOW_TESTS"), reason="slow: set MEMWELL_SLOW_TESTS=1")

# Processor seconds. They turn a runaway into a failure, and measure nothing.
TO_ACCEPT, TO_REFUSE = 240, 60


def named(side):
    return [pytest.param(name, marks=[slow] * (side in case.slow)) for name, case in cases.REFUSED.items()]


@pytest.mark.parametrize("name", named("under"))
def test_just_under_is_accepted(name):
    said, _ = capped(TO_ACCEPT, cases.refusal, name, cases.REFUSED[name].under)
    assert said == ""


@pytest.mark.parametrize("name", named("over"))
def test_far_over_is_refused_by_name_and_stores_nothing(name):
    said, stored = capped(TO_REFUSE, cases.refusal, name, cases.REFUSED[name].over)
    assert cases.REFUSED[name].says in " ".join(said.split())
    assert "Traceback" not in said
    assert len(said) < 2_000
    assert stored == 0


@pytest.mark.parametrize("name", cases.CUT)
def test_what_is_derived_is_cut_to_its_limit(name):
    most = cases.CUT[name][1]
    assert [capped(TO_REFUSE, cases.kept, name, size) for size in (most - 1, 10 * most)] == [most - 1, most]


@slow
def test_too_long_a_line_of_a_transcript_is_passed_over():
    assert [capped(TO_REFUSE, cases.learned, size) for size in (15_000_000, 99_000_000)] == [1, 0]


def test_every_bounded_number_is_taken_at_its_bound_and_refused_past_it():
    def faulty(operation, arguments):
        try:
            operation.validate(arguments)
        except InvalidInput as error:
            return error.fields
        return {}

    bounds = [
        (operation, name, schema["maximum"])
        for operation in TOOLS.values()
        for name, schema in operation.schema["properties"].items()
        if "maximum" in schema
    ]
    assert len(bounds) > 30
    for operation, name, most in bounds:
        assert name not in faulty(operation, {name: most})
        assert name in faulty(operation, {name: most * 10**30})
