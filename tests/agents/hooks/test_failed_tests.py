"""After a test run has failed. The files in `failures` are what the real tools printed."""

from pathlib import Path

import pytest

from tests.support.agent import Client, git, write

# The test that failed, one that passed, and the file.
RUNS = {
    "pytest": ("test_refund_rounding", "test_fine", "tests/test_pay.py"),
    "jest": ("'applies the member discount'", "'is empty at first'", "src/cart.test.js"),
    "go": ("TestPostTwice", "TestFine", "ledger/post_test.go"),
    "cargo": ("posts_twice", "opens_fine", "src/lib.rs"),
}


def output(tool):
    return Path(__file__).with_name("failures").joinpath(f"{tool}.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("tool", RUNS)
def test_a_note_on_the_test_or_its_file_is_shown_and_no_other(project, remember, client, tool):
    failed, passed, file = RUNS[tool]
    write(project / file, "")
    write(project / "src" / "fine.test.js", "")
    remember(f"{passed} is flaky on Mondays.")
    remember("Refund rounding follows the bank, and a member's discount is posted twice.")
    remember("If you see 'test result: FAILED. 3 passed; 2 failed' or 'Ran all test suites', read on.")
    remember("Keep these quick.", files=[file.partition("/")[0], "**/*", "src/fine.test.js"])
    assert client.fail(output(tool)) == ""
    remember(f"{failed} needs TZ=UTC.")
    assert "needs TZ=UTC" in client.fail(output(tool))
    remember("Start the ledger before these.", files=[file])
    assert "Start the ledger" in client.fail(output(tool))


@pytest.mark.parametrize(
    "line",
    [
        "FAILED tests/test_pay.py::test_total - assert 1 == 2",
        "\x1b[31mFAILED\x1b[0m tests\\test_pay.py::\x1b[1mtest_total\x1b[0m",
        "[gw1] [ 50%] FAILED tests/test_pay.py::test_total",
        "ERROR tests/test_pay.py - ImportError",
    ],
)
def test_a_note_that_names_the_file_is_shown(remember, client, line):
    remember("test_pay.py needs the sandbox key.")
    assert client.fail(line.replace("test_pay", "test_payout")) == ""
    assert "sandbox key" in client.fail(line)


def test_a_test_file_is_known_from_another_folder_and_after_a_rename(project, remember):
    remember("Start the ledger first.", files=["api/orders.py"])
    assert "Start the ledger" in Client(project).fail("FAILED orders.py::test_a")
    git(project, "mv", "api/orders.py", "api/test_orders.py")
    assert "Start the ledger" in Client(project / "api").fail("FAILED test_orders.py::test_a")
