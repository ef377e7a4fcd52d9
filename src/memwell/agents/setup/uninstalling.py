"""What `memwell uninstall` does."""

from collections.abc import Iterator
from contextlib import contextmanager

from memwell.agents.setup import claude, clients, guidance, hooks, schedule
from memwell.agents.setup.installing import run_claude
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Part, Plan
from memwell.errors import InvalidInput
from memwell.projects import real_path


def plan_removal(machine: Machine) -> Plan:
    """For the user and the current project."""
    plan = Plan(machine, is_undoing=True)
    for in_project in (False, True):
        for part in _parts(plan, in_project):
            with _going_on(plan):
                plan.remove(part)
    with _going_on(plan):
        if clients.runs_memwell(clients.claude_code(machine, False).entry()):
            run_claude(plan, "remove", "-s", "user", clients.SERVER)
    schedule.uninstall(plan)
    plan.spare_folders += plan.ledger.folders
    plan.ledger.projects.discard(machine.root)
    for project in sorted(plan.ledger.projects):
        if project.is_dir():
            plan.notes.append(f"Memwell is also set up in {project}. Run `memwell uninstall` there too.")
    if claude.has_plugin(machine):
        plan.notes.append("The Memwell plugin is still enabled. Remove it with `/plugin` in Claude Code.")
    return plan


def _parts(plan: Plan, in_project: bool) -> Iterator[Part]:
    machine = plan.machine
    folder = machine.claude_folder(in_project)
    yield hooks.part(folder / "settings.json")
    yield guidance.skill(folder)
    known = list(clients.others(machine, in_project).values())
    for client in [clients.claude_code(machine, True), *known] if in_project else known:
        yield client.part(is_from_init=real_path(client.file) in plan.ledger)
        if client.rules:
            yield client.rules


@contextmanager
def _going_on(plan: Plan) -> Iterator[None]:
    """One broken file is no reason to leave our part in all the others."""
    try:
        yield
    except InvalidInput as error:
        plan.problems.append(str(error))
