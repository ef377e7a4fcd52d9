"""Clearing away an installation of mcp-memory-graph, whose hooks and guidance would duplicate Memwell's."""

from memwell.agents.setup import claude, guidance, hook_files
from memwell.agents.setup.plan import Plan
from memwell.clients.core.installation import SERVER


def clear(plan: Plan, in_project: bool) -> None:
    machine = plan.machine
    folder = machine.claude_folder(in_project)
    settings_files = [folder / "settings.json"]
    rules_files = [folder / "CLAUDE.md"]
    if in_project:
        settings_files.append(folder / "settings.local.json")
        rules_files.append(machine.root / "CLAUDE.md")
    was_installed = False
    for path in settings_files:
        if claude.is_predecessors(plan.text(path) or ""):
            was_installed |= plan.edit(path, lambda text: hook_files.without(text, claude.is_predecessors))
    for path in rules_files:
        if "## MCP Memory" in (plan.text(path) or ""):
            was_installed |= plan.edit(path, guidance.without_predecessor)
    skill = folder / "skills/mcp-memory-graph"
    if skill.is_dir():
        plan.folders_to_delete.append(skill)
        was_installed = True
    if was_installed:
        plan.notes.append("Memwell takes the place of mcp-memory-graph here. That program's database is not changed.")
    _point_out_other_scopes(plan, in_project)


def _point_out_other_scopes(plan: Plan, in_project: bool) -> None:
    machine = plan.machine
    for path in claude.settings_files(machine):
        if not claude.is_predecessors(plan.text(path) or ""):
            continue
        if any(claude.is_predecessors(handler.command) for handler in hook_files.handlers(claude.readable(path))):
            command = "memwell init" if in_project else "memwell init --project"
            plan.notes.append(f"mcp-memory-graph also has hooks in {path}. `{command}` replaces those.")
    for scope, entry in claude.registrations(machine).items():
        if (scope == "local" or (scope == "project" and not in_project)) and not claude.runs_memwell(entry):
            plan.notes.append(
                f"In this project another {SERVER} comes first. "
                f"To use this one, run `claude mcp remove -s {scope} {SERVER}`."
            )
