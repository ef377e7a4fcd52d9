import pytest


def with_guidance(desk):
    paths = (path for path in desk.project.rglob("*.md") if not path.is_symlink())
    counts = {str(path.relative_to(desk.project)): path.read_text().count("## Memwell") for path in paths}
    return [name for name, count in sorted(counts.items()) for _ in range(count)]


@pytest.mark.parametrize(
    ("present", "flags", "expected"),
    [
        ({}, [], ".claude/CLAUDE.md"),
        ({}, ["--client=codex"], "AGENTS.md"),
        ({"AGENTS.md": "Mine."}, [], "AGENTS.md"),
        ({"AGENTS.md": "Mine."}, ["--remote=https://h"], "AGENTS.md"),
        ({"CLAUDE.md": "Mine."}, ["--client=codex"], "CLAUDE.md"),
        ({"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "Mine."}, ["--client=codex"], "AGENTS.md"),
        ({"CLAUDE.local.md": "Mine.", "AGENTS.md": "Ours."}, [], ".claude/rules/memwell.md"),
        ({"web/AGENTS.md": "Mine."}, [], ".claude/rules/memwell.md"),
    ],
)
def test_the_guidance_hides_no_file(desk, present, flags, expected):
    for name, text in present.items():
        desk.write(desk.project / name, text)
    desk.write(".claude/.claude.json", {})
    before = desk.snapshot(".mcp-memory", ".gitignore", ".claude.json")
    for _ in range(2):
        desk.init("--project", *flags)
        assert with_guidance(desk) == [expected]
    desk("uninstall")
    assert desk.snapshot(".mcp-memory", ".gitignore", ".claude.json") == before


def test_a_link_to_agents_md_gets_one_section(desk):
    (desk.project / "CLAUDE.md").symlink_to(desk.write(desk.project / "AGENTS.md", "Mine.\n"))
    desk.init("--project", "--client=codex")
    assert (with_guidance(desk), (desk.project / "CLAUDE.md").is_symlink()) == (["AGENTS.md"], True)


def test_uninstall_finds_the_section_after_the_choice_has_changed(desk):
    agents = desk.write(desk.project / "AGENTS.md", "Mine.")
    desk.init("--project")
    desk.write(desk.project / "CLAUDE.md", "Newer.")
    desk("uninstall")
    assert agents.read_text() == "Mine."
