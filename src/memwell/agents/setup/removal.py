"""Working out the plan for `memwell uninstall`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memwell import clients
from memwell.agents.setup import approval, claude, guidance, hook_files, registering, schedule, servers
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Part, Plan
from memwell.clients.claude import OWN_RULE, USUAL_RULES
from memwell.errors import InvalidInput


def plan_removal(machine: Machine) -> Plan:
    """Remove Memwell from the user's settings and from those of the current project."""
    plan = Plan(machine, settings_parts(machine), is_undoing=True)
    for part in (*settings_parts(machine, is_from_init=False), *_guidance_parts(plan)):
        with _recording_problems(plan):
            plan.remove(part)
    with _recording_problems(plan):
        if claude.runs_memwell(claude.server_list(machine, False).entry()):
            registering.unregister_from_claude(plan)
    registering.unregister_ours_from_claude(plan, "local")
    approval.withdraw(plan)
    schedule.uninstall(plan)
    plan.folders_to_delete_if_empty += plan.ledger.folders
    plan.ledger.projects.discard(machine.root)
    for project in sorted(plan.ledger.projects):
        if project.is_dir():
            plan.notes.append(f"Memwell is also set up in {project}. Run `memwell uninstall` there too.")
    if claude.has_plugin(machine):
        plan.notes.append("The Memwell plugin is still enabled. Remove it with `/plugin` in Claude Code.")
    return plan


def settings_parts(machine: Machine, *, is_from_init: bool = True) -> Iterator[Part]:
    """Every client's hooks and server entry, in both scopes. They are good for removing only."""
    for in_project in (False, True):
        for client in clients.known().values():
            if hooks := hook_files.part(client, machine, in_project):
                yield hooks
            listed = servers.list_of(client, machine, in_project)
            if listed and (in_project or client.name != clients.DEFAULT):
                yield listed.part(is_from_init=is_from_init)


def _guidance_parts(plan: Plan) -> Iterator[Part]:
    """The file that init chose may not be the one that it would choose now, so every likely one is searched."""
    machine = plan.machine
    paths = [machine.root / name for name in (USUAL_RULES, OWN_RULE, "CLAUDE.md", "AGENTS.md")]
    for in_project in (False, True):
        yield guidance.skill(machine.claude_folder(in_project))
        for client in clients.known().values():
            if place := client.guidance(machine.places, in_project):
                yield guidance.part(place)
    paths += (path for path in plan.ledger.paths if path.suffix == ".md" and not _is_elsewhere(plan, path))
    for path in paths:
        with _recording_problems(plan):
            if guidance.has_section(plan.text(path) or ""):
                yield guidance.section(path)


def _is_elsewhere(plan: Plan, path: Path) -> bool:
    project = next((folder for folder in path.parents if folder in plan.ledger.projects), None)
    return project not in (None, plan.machine.root)


@contextmanager
def _recording_problems(plan: Plan) -> Iterator[None]:
    """Record a broken file as a problem and go on, so that the other files are still cleaned."""
    try:
        yield
    except InvalidInput as error:
        if str(error) not in plan.problems:
            plan.problems.append(str(error))
