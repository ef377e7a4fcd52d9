"""Rule files such as AGENTS.md as a source of notes."""

import pytest

from tests.support.agent import Client, repository, write

RULES = """# Shop

## Money

- Amounts are stored as integer cents, never as floats.
- A refund above 500 euros needs a second approval.

## Tests

Run the tests like this:

```sh
make test
```
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(folder := repository(tmp_path / "shop"))
    return folder


@pytest.fixture
def rules(cli):
    return lambda: {one["content"]: one for one in cli("export").json["memories"]}


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_each_rule_is_a_note_under_its_heading(cli, project, rules, no_model, name, saved):
    assert cli("import", write(project / name, saved(RULES))).code == 0
    assert {text: (one["title"], one["namespace"]) for text, one in rules().items()} == {
        "Amounts are stored as integer cents, never as floats.": ("Money", "shop"),
        "A refund above 500 euros needs a second approval.": ("Money", "shop"),
        "Run the tests like this:\n```sh\nmake test\n```": ("Tests", "shop"),
    }


@pytest.mark.parametrize(
    ("name", "header", "files"),
    [
        (".cursor/rules/api.mdc", "globs: *.{ts,tsx}, api/**", ["*.ts", "*.tsx", "api/**"]),
        (".cursor/rules/all.mdc", "globs: api/**\nalwaysApply: true", []),
        (".github/instructions/api.instructions.md", 'applyTo: "api/*.py"', ["api/*.py"]),
        (".claude/rules/api.md", "paths:\n  - api/**", ["api/**"]),
        ("api/AGENTS.md", "", ["api"]),
    ],
)
def test_globs_become_ties(cli, project, rules, no_model, name, header, files):
    write(project / name, f"---\n{header}\n---\n" * bool(header) + "Every handler checks its input first.\n")
    assert cli("import", project).code == 0
    (rule,) = rules().values()
    assert sorted(rule.get("files") or []) == files


def test_a_second_import_follows_the_file(cli, project, rules, no_model):
    file = write(project / "AGENTS.md", RULES)
    cli("import", file)
    first = rules()
    write(file, RULES.replace("500", "800").partition("## Tests")[0])
    cli("import", file)
    assert sorted(text[:18] for text in rules()) == ["A refund above 800", "Amounts are stored"]
    write(file, RULES)
    cli("import", file)
    assert {one["id"] for one in rules().values()} == {one["id"] for one in first.values()}


@pytest.mark.parametrize(("name", "is_recalled"), [("CLAUDE.md", False), (".cursorrules", True)])
def test_a_rule_is_not_recalled_to_an_agent_that_has_loaded_its_file(cli, project, name, is_recalled):
    cli("import", write(project / name, RULES))
    said = Client(project).prompt("Does a refund above 500 euros need a second approval?")
    assert ("second approval" in said) == is_recalled


def test_a_heading_may_be_a_rule_and_a_rule_may_stand_under_two(cli, project, no_model):
    same = "Never edit the lock file by hand.\n"
    cli("import", write(project / "AGENTS.md", f"# Rules\n## Never push to main\n## Web\n{same}## API\n{same}"))
    found = {(one["title"], one["content"]) for one in cli("export").json["memories"]}
    assert found == {("Rules", "Never push to main"), ("Web", same.strip()), ("API", same.strip())}


def test_a_folder_of_rules_and_other_notes_is_ambiguous(cli, project):
    write(project / "api" / "AGENTS.md", RULES)
    write(project / "api" / "README.md", "About the API")
    assert cli("import", project / "api").failed_with("--format rules or --format basic-memory")
