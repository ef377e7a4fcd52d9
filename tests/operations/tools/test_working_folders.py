"""A folder that is no repository is a project too."""

import tempfile
from contextlib import ExitStack

import pytest

from memwell import Memwell

NOTE = "This project deploys with rsync."


@pytest.fixture
def working_in(address, home, monkeypatch):
    with ExitStack() as stack:

        def open_in(name):
            (home / name).mkdir(parents=True, exist_ok=True)
            monkeypatch.chdir(home / name)
            return stack.enter_context(Memwell(address))

        yield open_in


def namespace(memory):
    return memory.store(NOTE)["memory"]["namespace"]


def test_a_folder_names_its_project_and_a_second_of_that_name_gets_a_suffix(working_in):
    result = working_in("alpha").store(NOTE, scope="project")
    assert result["memory"]["namespace"] == "alpha"
    assert "no_project" not in result
    assert working_in("beta").search("deploy")["results"][0]["namespace"] == "alpha"
    assert namespace(working_in("other/alpha")).startswith("alpha-")


def test_a_subfolder_is_part_of_the_project_and_shares_its_paths(working_in, home):
    assert namespace(working_in("alpha")) == "alpha"
    below = working_in("alpha/api")
    stored = below.store("Prices are kept in cents.", files=[str(home / "alpha/api/pay.py")])["memory"]
    assert (stored["namespace"], stored["files"]) == ("alpha", ["api/pay.py"])


def test_a_manifest_marks_the_top_of_a_project(working_in, home):
    assert namespace(working_in("clients")) == "clients"
    (home / "clients/acme").mkdir()
    (home / "clients/acme/package.json").touch()
    assert namespace(working_in("clients/acme/lib")) == "acme"


def test_a_place_for_many_projects_does_not_take_them_in(working_in):
    assert namespace(working_in("Documents")) == "Documents"
    assert namespace(working_in("Documents/thesis")) == "thesis"


@pytest.mark.parametrize("folder", [".", "/", tempfile.gettempdir(), "AppData/Local/Claude/app-1.2"])
def test_some_folders_are_no_project_and_the_result_says_so(working_in, folder):
    memory = working_in(folder)
    result = memory.store(NOTE)
    assert result["memory"]["namespace"] is None
    assert "no project" in result["no_project"]
    assert "no_project" not in memory.store("Answer in short sentences.", scope="global")


def test_what_was_stored_without_a_namespace_is_still_found(working_in):
    before = working_in(".")
    before.store(NOTE, scope="project")
    before.call("memory_session_state", action="save", summary="Halfway through the move to rsync.")
    alpha = working_in("alpha")
    (hit,) = alpha.search("deploys", search_mode="keyword")["results"]
    assert "namespace" not in hit
    assert "Halfway" in alpha.call("memory_session_state", action="resume")["content"]
