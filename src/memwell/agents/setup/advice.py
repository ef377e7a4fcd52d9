"""What init tells the user about costs, and about the steps that are left to them."""

from collections.abc import Sequence

from memwell.agents.setup.config import Config
from memwell.agents.setup.plan import Plan
from memwell.clients.core.client import Client
from memwell.clients.core.installation import HOOK_PROGRAM


def note_review_cost(plan: Plan, config: Config, connected: Sequence[Client]) -> None:
    switches = (config.values["hooks.review_on_stop"], config.values["capture.auto_capture"])
    if any(str(switch).lower() in ("false", "off", "0") for switch in switches):
        return
    way_out = "`memwell init --no-review-on-stop` turns it off."
    if config.reviewer:
        plan.notes.append(
            f"When a session ends, the agent that hooks.review_with names ({config.reviewer}) reviews its transcript "
            f"for things to remember. That spends your quota with that agent; {way_out}"
        )
    elif titles := ", ".join(client.title for client in connected if client.can_review):
        plan.notes.append(
            f"When a session ends, the agent that ran it ({titles}) reviews its transcript for things to remember. "
            f"That spends your quota with that agent; {way_out}"
        )


def note_sharing_commands(plan: Plan, config: Config) -> None:
    """The sharing settings take effect only through other commands, so tell the user which to run."""
    if url := config.values["sharing.remote_endpoint"]:
        command = plan.machine.typed(["memwell", "init", "--remote", str(url)])
        plan.notes.append(f"To connect a project to the team's server, run `{command}` in it.")
    if config.values["sharing.commit_graph"] is True:
        plan.notes.append("To commit a project's graph, run `memwell git-setup` and `memwell export-graph` in it.")


def note_programs_off_path(plan: Plan) -> None:
    machine = plan.machine
    if missing := [name for name in ("memwell", HOOK_PROGRAM) if not machine.which(name)]:
        program = machine.own_program(missing[0])
        plan.notes.append(
            f"A project's settings name programs without a path, so that they can be committed, but {missing[0]} is "
            f"not on PATH. Memwell does nothing here until you add {program.parent if program else 'its folder'} to it."
        )
