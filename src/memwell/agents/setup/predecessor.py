"""Clearing away an installation of mcp-memory-graph, whose hooks and advice would double ours."""

from memwell.agents.setup import claude, clients, guidance
from memwell.agents.setup.plan import Plan


def clear(plan: Plan, in_project: bool) -> None:
    machine = plan.machine
    folder = machine.claude_folder(in_project)
    settings = [folder / "settings.json", *([folder / "settings.local.json"] if in_project else [])]
    cleared = [
        plan.edit(path, lambda text: claude.without(text, claude.is_predecessors))
        for path in settings
        if claude.is_predecessors(plan.text(path) or "")
    ]
    cleared += [
        plan.edit(path, guidance.without_predecessor)
        for path in (folder / "CLAUDE.md", *([machine.root / "CLAUDE.md"] if in_project else []))
        if "## MCP Memory" in (plan.text(path) or "")
    ]
    if has_skill := (skill := folder / "skills/mcp-memory-graph").is_dir():
        plan.doomed_folders.append(skill)
    if has_skill or any(cleared):
        plan.notes.append("Memwell takes the place of mcp-memory-graph here. That program's database is not changed.")
    _point_out_other_scopes(plan, in_project)


def _point_out_other_scopes(plan: Plan, in_project: bool) -> None:
    machine = plan.machine
    for path in claude.settings_files(machine):
        remains = claude.handlers(claude.readable(path)) if claude.is_predecessors(plan.text(path) or "") else ()
        if any(claude.is_predecessors(handler.command) for handler in remains):
            command = "memwell init" if in_project else "memwell init --project"
            plan.notes.append(f"mcp-memory-graph also has hooks in {path}. `{command}` replaces those.")
    for scope, entry in claude.registrations(machine).items():
        if (scope == "local" or (scope == "project" and not in_project)) and not clients.runs_memwell(entry):
            plan.notes.append(
                f"In this project another {clients.SERVER} comes first. "
                f"To use this one, run `claude mcp remove -s {scope} {clients.SERVER}`."
            )
