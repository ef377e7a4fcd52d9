"""Working out the plans for `memwell init` and `memwell uninstall`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memwell import clients
from memwell.agents.setup import claude, files, guidance, hook_files, predecessor, schedule, servers
from memwell.agents.setup.choices import InitChoices
from memwell.agents.setup.config import CONFIG_PATH, DATABASE_URL, DB_PATH, Config
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Command, Part, Plan, failure_of
from memwell.agents.setup.servers import ServerList
from memwell.clients.core.installation import HOOK_PROGRAM, SERVER, Entry, Remote
from memwell.errors import InvalidInput
from memwell.settings.kinds import is_database_url
from memwell.workspace.projects import CONFIG_FILE, real_path

_GITIGNORE_LINE = f"{CONFIG_FILE.parent}/"
_REINSTALL = "Install Memwell again, with `pipx install --force .` in a checkout."


def check_scope(machine: Machine, choices: InitChoices) -> None:
    """Refuse what cannot work, before any question is asked."""
    if choices.in_project and real_path(machine.home) == machine.root:
        raise InvalidInput("The home folder is not a project. Run this in a project's folder, or without --project.")
    for name in choices.clients:
        client = clients.named(name)
        if not client.server_file(machine.places, choices.in_project):
            raise InvalidInput(f"{name} has no settings for one project. Run `memwell init --client {name}`.")
        if choices.remote and not client.url_key:
            raise InvalidInput(f"{client.title} takes a remote server only in its own settings, as a connector.")


def check_hook_runs(machine: Machine) -> None:
    """Try the hook with the bare PATH of a desktop app. The review variable makes it exit as soon as it has loaded."""
    program = _hook_program(machine)
    environ = machine.source.environ | {"PATH": os.defpath, "MCP_MEMORY_REVIEW_IN_PROGRESS": "1"}
    if cause := failure_of([str(program)], environ, b"{}"):
        raise InvalidInput(f"{program} does not run ({cause}), so nothing was changed. {_REINSTALL}")


def _hook_program(machine: Machine) -> Path:
    if program := machine.own_program(HOOK_PROGRAM):
        return program
    raise InvalidInput(f"{HOOK_PROGRAM} is neither beside memwell nor on PATH, so nothing was changed. {_REINSTALL}")


def plan_remote(machine: Machine, choices: InitChoices, remote: Remote) -> Plan:
    plan = Plan(machine)
    plan.ledger.projects.add(machine.root)
    plan.edit(machine.claude_folder(True) / "CLAUDE.md", guidance.without_predecessor)
    connected = [claude.server_list(machine, True), *_chosen_clients(machine, choices)]
    if choices.registers:
        for client in connected:
            _register(plan, client, client.remote_entry(remote), is_private=bool(remote.token))
    _add_guidance(plan, connected)
    if remote.token:
        plan.secrets.add(remote.token)
        plan.notes.append("The token itself is in these settings, so do not commit them. --token-env avoids that.")
    elif remote.variable:
        plan.notes.append(f"Set {remote.variable} to your token in the environment that the client starts from.")
    return plan


def plan_local(machine: Machine, choices: InitChoices, config: Config) -> Plan:
    plan = Plan(machine)
    in_project = choices.in_project
    folder = machine.claude_folder(in_project)
    has_plugin = claude.has_plugin(machine, in_project)
    env = {} if config.path == machine.home / CONFIG_FILE else {CONFIG_PATH: str(config.path)}
    predecessor.clear(plan, in_project)
    plan.edit(config.path, config.written, is_private=True)
    if in_project:
        plan.ledger.projects.add(machine.root)
        plan.edit(machine.root / ".gitignore", _add_to_gitignore)

    if has_plugin:
        plan.notes.append("The Memwell plugin is enabled, and brings Claude Code's hooks, server and skill itself.")
    elif choices.has_skill:
        plan.add(guidance.skill(folder))
    for name in dict.fromkeys([*([] if has_plugin else [clients.DEFAULT]), *choices.clients]):
        if hooks := hook_files.part(clients.named(name), machine, in_project, _hook_program(machine)):
            plan.add(hooks)
        plan.notes += clients.named(name).steps_left(machine.places, in_project)
    if config.database_url:
        plan.secrets.add(config.database_url)
        plan.notes.append(
            "With PostgreSQL, hooks recall through the agent's own server, and sessions are not reviewed. "
            "Run `memwell consolidate` nightly on one machine."
        )
    else:
        _note_review_cost(plan, config)

    _note_sharing_commands(plan, config)

    claude_code = claude.server_list(machine, in_project)
    others = _chosen_clients(machine, choices)
    if choices.registers:
        entry = None if has_plugin else _without_database_path(_local_entry(plan, claude_code, choices, config, env))
        _register_with_claude(plan, claude_code, entry, in_project)
        for client in others:
            _register(
                plan, client, _local_entry(plan, client, choices, config, env), is_private=bool(config.database_url)
            )
    _add_guidance(plan, [claude_code, *others])

    if in_project:
        plan.notes.append("A project has no nightly run of its own. Run `memwell consolidate` here now and then.")
    elif config.times and not config.database_url:
        schedule.install(plan, config.times, env)
    else:
        schedule.uninstall(plan)
    return plan


def _chosen_clients(machine: Machine, choices: InitChoices) -> list[ServerList]:
    names = (name for name in dict.fromkeys(choices.clients) if name != clients.DEFAULT)
    return [listed for name in names if (listed := servers.list_of(clients.named(name), machine, choices.in_project))]


def _add_to_gitignore(text: str) -> str:
    if any(line.strip().strip("/") == _GITIGNORE_LINE.strip("/") for line in text.splitlines()):
        return text
    return (text.removesuffix("\n") + "\n" if text else "") + _GITIGNORE_LINE + "\n"


def _note_review_cost(plan: Plan, config: Config) -> None:
    switches = (config.values["hooks.review_on_stop"], config.values["capture.auto_capture"])
    if not any(str(switch).lower() in ("false", "off", "0") for switch in switches):
        plan.notes.append(
            "When a session ends, your own `claude` reviews its transcript for things to remember. "
            "That spends your Claude quota; `memwell init --no-review-on-stop` turns it off."
        )


def _note_sharing_commands(plan: Plan, config: Config) -> None:
    """The sharing settings take effect only through other commands, so tell the user which to run."""
    if url := config.values["sharing.remote_endpoint"]:
        command = plan.machine.typed(["memwell", "init", "--remote", str(url)])
        plan.notes.append(f"To connect a project to the team's server, run `{command}` in it.")
    if config.values["sharing.commit_graph"] is True:
        plan.notes.append("To commit a project's graph, run `memwell git-setup` and `memwell export-graph` in it.")


def _local_entry(plan: Plan, client: ServerList, choices: InitChoices, config: Config, env: dict[str, str]) -> Entry:
    url = config.database_url
    if url and choices.in_project:
        # A project's settings get committed, and the URL may hold a password.
        how = f"name {DATABASE_URL} under env_vars and set it" if client.is_toml else f"set {DATABASE_URL}"
        plan.notes.append(f"For {client.client.title}, {how} in the environment that it starts from.")
        url = client.client.variable_syntax and client.client.variable_syntax % DATABASE_URL
    entry = client.local_entry(plan.machine.command, env | ({DATABASE_URL: url} if url else {}))
    for value in map(str, client.client.launch_of(entry).env.values()):
        if is_database_url(value):
            plan.secrets.add(value)
    return entry


def _without_database_path(entry: Entry) -> Entry:
    """The path is now in the config. If it stayed here too, the server would miss a later change to the config."""
    files.member(entry, "env").pop(DB_PATH, None)
    return {key: value for key, value in entry.items() if key != "env" or value}


def _register(plan: Plan, client: ServerList, entry: Entry, *, is_private: bool = False) -> None:
    old = client.entry()
    if old and old != entry and not client.runs_memwell(old):
        plan.notes.append(f"The {SERVER} that {client.client.title} had is replaced.")
    plan.add(client.part(entry), is_private=is_private)


def _register_with_claude(plan: Plan, client: ServerList, entry: Entry | None, in_project: bool) -> None:
    """Without an entry, only another program's server is removed, to make way for the plugin's."""
    old = client.entry()
    if entry is None and (not old or client.runs_memwell(old) or servers.url_of(old)):
        return
    if in_project:
        if entry:
            _register(plan, client, entry)
        else:
            plan.edit(client.file, client.without_entry)
        return
    if entry and all((old.get(key) or None) == (entry.get(key) or None) for key in ("command", "args", "env")):
        return
    if old:
        _run_claude_mcp(plan, "remove", "-s", "user", SERVER)
    if entry:
        # `-e` takes any number of values, so the name comes before it.
        variables = [word for name, value in entry.get("env", {}).items() for word in ("-e", f"{name}={value}")]
        _run_claude_mcp(plan, "add", "-s", "user", SERVER, *variables, "--", entry["command"], *entry["args"])


def _run_claude_mcp(plan: Plan, *arguments: str) -> None:
    words = [plan.machine.source.current().claude_program, "mcp", *arguments]
    if plan.machine.which(words[0]):
        plan.commands.append(Command(words, if_failed="Run it yourself once that is fixed.", is_required=True))
    else:
        plan.notes.append(f"`{words[0]}` is not on PATH. For Claude Code, run:\n  {plan.machine.typed(words)}")


def _add_guidance(plan: Plan, connected: list[ServerList]) -> None:
    places = {one.client.title: one.client.guidance(plan.machine.places, one.in_project) for one in connected}
    for place in filter(None, places.values()):
        plan.add(guidance.part(place))
    if titles := " and ".join(title for title, place in places.items() if not place):
        plan.notes.append(f"You may add this to your own instructions for {titles}:\n  {guidance.LINE}")


def plan_removal(machine: Machine) -> Plan:
    """Remove Memwell from the user's settings and from those of the current project."""
    plan = Plan(machine, is_undoing=True)
    for in_project in (False, True):
        for part in _installed_parts(plan, in_project):
            with _recording_problems(plan):
                plan.remove(part)
    with _recording_problems(plan):
        if claude.runs_memwell(claude.server_list(machine, False).entry()):
            _run_claude_mcp(plan, "remove", "-s", "user", SERVER)
    schedule.uninstall(plan)
    plan.folders_to_delete_if_empty += plan.ledger.folders
    plan.ledger.projects.discard(machine.root)
    for project in sorted(plan.ledger.projects):
        if project.is_dir():
            plan.notes.append(f"Memwell is also set up in {project}. Run `memwell uninstall` there too.")
    if claude.has_plugin(machine):
        plan.notes.append("The Memwell plugin is still enabled. Remove it with `/plugin` in Claude Code.")
    return plan


def _installed_parts(plan: Plan, in_project: bool) -> Iterator[Part]:
    machine = plan.machine
    yield guidance.skill(machine.claude_folder(in_project))
    for client in clients.known().values():
        if hooks := hook_files.part(client, machine, in_project):
            yield hooks
        listed = servers.list_of(client, machine, in_project)
        if listed and (in_project or client.name != clients.DEFAULT):
            yield listed.part(is_from_init=real_path(listed.file) in plan.ledger)
        if place := client.guidance(machine.places, in_project):
            yield guidance.part(place)


@contextmanager
def _recording_problems(plan: Plan) -> Iterator[None]:
    """Record a broken file as a problem and go on, so that the other files are still cleaned."""
    try:
        yield
    except InvalidInput as error:
        plan.problems.append(str(error))
