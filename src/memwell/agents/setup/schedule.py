"""The nightly job, for launchd, systemd and Windows' Task Scheduler."""

import json
import os
import plistlib
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from xml.sax.saxutils import escape

from memwell.agents import nightly
from memwell.agents.setup.choices import Times
from memwell.agents.setup.machine import Machine
from memwell.agents.setup.plan import Command, Plan, whole_file
from memwell.journal import state_folder

_LAUNCHD_LABEL = "com.mcp-memory.consolidate"
_JOB_NAME = "memwell-consolidate"
# A scheduler loads no shell profile, and without these the run would download the models again.
_MODEL_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "MCP_NLI_DISABLED")
_CATCH_UP_NOTE = "Until then, a server that starts catches up on the run."


def job_files(machine: Machine) -> list[Path]:
    if machine.system == "darwin":
        return [machine.home / "Library/LaunchAgents" / f"{_LAUNCHD_LABEL}.plist"]
    if machine.system == "win32":
        return [state_folder(machine.home) / f"{_JOB_NAME}.xml"]
    return [machine.places.app_folder / "systemd/user" / f"{_JOB_NAME}.{kind}" for kind in ("service", "timer")]


def status_command(machine: Machine) -> list[str]:
    """A command that succeeds if the scheduler has the job."""
    if machine.system == "darwin":
        return ["launchctl", "print", f"{_launchd_domain()}/{_LAUNCHD_LABEL}"]
    if machine.system == "win32":
        return ["schtasks", "/Query", "/TN", _JOB_NAME]
    return ["systemctl", "--user", "is-active", f"{_JOB_NAME}.timer"]


def install(plan: Plan, times: Times, env: Mapping[str, str]) -> None:
    machine = plan.machine
    words = [*machine.command, "consolidate"]
    environ = machine.source.environ
    env = {name: environ[name] for name in _MODEL_VARIABLES if environ.get(name)} | dict(env)
    if machine.system == "darwin":
        scheduler = _install_launchd(plan, words, times, env)
    elif machine.system == "win32":
        scheduler = _install_windows_task(plan, words, times)
    else:
        scheduler = _install_systemd(plan, words, times, env)
    record = nightly.Schedule(scheduler, times, words, dict(env))
    plan.put(nightly.schedule_file(machine.home), json.dumps(record._asdict(), indent=2) + "\n", is_private=True)


def uninstall(plan: Plan) -> None:
    machine = plan.machine
    paths = job_files(machine)
    if (record := nightly.installed(machine.home)) and record.scheduler == "cron":
        plan.notes.append("If you added `memwell consolidate` to your crontab, remove it with `crontab -e`.")
    plan.put(nightly.schedule_file(machine.home), None)
    if machine.system == "win32":
        if paths[0].exists():
            plan.put(paths[0], None)
            delete = ["schtasks", "/Delete", "/F", "/TN", _JOB_NAME]
            plan.commands.append(Command(delete, is_early=True, if_failed="Delete the task by hand."))
        return
    for path in paths:
        plan.remove(whole_file(path))
    if not any(path.exists() and plan.text(path) is None for path in paths):
        return
    if machine.system == "darwin":
        plan.commands.append(_launchd_unload())
    else:
        plan.commands.append(Command(["systemctl", "--user", "disable", "--now", paths[1].name], is_early=True))
        plan.commands.append(Command(["systemctl", "--user", "daemon-reload"]))


def _launchd_domain() -> str:
    return f"gui/{os.getuid()}"


def _launchd_unload() -> Command:
    return Command(["launchctl", "bootout", f"{_launchd_domain()}/{_LAUNCHD_LABEL}"], is_early=True)


def _install_launchd(plan: Plan, words: list[str], times: Times, env: Mapping[str, str]) -> str:
    (path,) = job_files(plan.machine)
    log = nightly.log_file(plan.machine.home)
    job = {
        "Label": _LAUNCHD_LABEL,
        "ProgramArguments": words,
        "StartCalendarInterval": [{"Hour": hour, "Minute": minute} for hour, minute in times],
        "StandardErrorPath": str(log),
        "StandardOutPath": str(log.with_suffix(".out.log")),
        "EnvironmentVariables": dict(env),
        "ProcessType": "Background",
    }
    if "memwell" not in (plan.text(path) or ""):
        # A job of mcp-memory-graph is deleted first, so that uninstall does not bring it back.
        plan.put(path, None)
    plan.add(whole_file(path, plistlib.dumps(job).decode()))
    advice = f"The job loads at your next login. {_CATCH_UP_NOTE}"
    plan.commands += [
        _launchd_unload(),
        Command(["launchctl", "bootstrap", _launchd_domain(), str(path)], if_failed=advice),
    ]
    return "launchd"


def _install_systemd(plan: Plan, words: list[str], times: Times, env: Mapping[str, str]) -> str:
    variables = [f"{name}={value}" for name, value in env.items()]
    log = shlex.quote(str(nightly.log_file(plan.machine.home)))
    line = f"{shlex.join(['env', *variables, *words] if env else words)} >> {log} 2>&1".replace("%", r"\%")
    cron = "".join(f"\n  {minute} {hour} * * * {line}" for hour, minute in times)
    advice = f"For the nightly run, add this with `crontab -e`. {_CATCH_UP_NOTE}{cron}"
    if not plan.machine.which("systemctl"):
        plan.notes.append(f"There is no systemd here. {advice}")
        return "cron"
    service, timer = job_files(plan.machine)
    head = "[Unit]\nDescription=Memwell's nightly consolidation\n\n"
    environment = "".join(f"Environment={_systemd_quoted(variable)}\n" for variable in variables)
    start = " ".join(map(_systemd_quoted, words))
    calendar = "".join(f"OnCalendar=*-*-* {hour:02}:{minute:02}:00\n" for hour, minute in times)
    rest = "Persistent=true\nRandomizedDelaySec=10m\n\n[Install]\nWantedBy=timers.target\n"
    plan.add(whole_file(service, f"{head}[Service]\nType=oneshot\nNice=10\n{environment}ExecStart={start}\n"))
    plan.add(whole_file(timer, f"{head}[Timer]\n{calendar}{rest}"))
    # `enable` makes this folder for its link, and `disable` may leave it.
    if not (wants := timer.with_name("timers.target.wants")).exists():
        plan.ledger.folders.add(wants)
    plan.commands.append(Command(["systemctl", "--user", "daemon-reload"]))
    plan.commands.append(Command(["systemctl", "--user", "enable", "--now", timer.name], if_failed=advice))
    return "systemd"


def _systemd_quoted(word: str) -> str:
    """systemd reads C's escapes within double quotes, as JSON writes them, and expands a single %."""
    return json.dumps(word, ensure_ascii=False).replace("%", "%%")


def _install_windows_task(plan: Plan, words: list[str], times: Times) -> str:
    """The task is given as XML, since schtasks has no flags for several times, missed runs or running on battery."""
    triggers = "".join(
        f"    <CalendarTrigger><StartBoundary>2026-01-01T{hour:02}:{minute:02}:00</StartBoundary>"
        "<ScheduleByDay><DaysInterval>1</DaysInterval></ScheduleByDay></CalendarTrigger>\n"
        for hour, minute in times
    )
    task = f"""\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
{triggers}  </Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions>
    <Exec>
      <Command>"{escape(words[0])}"</Command>
      <Arguments>{escape(subprocess.list2cmdline(words[1:]))}</Arguments>
    </Exec>
  </Actions>
</Task>
"""
    (path,) = job_files(plan.machine)
    # schtasks needs UTF-16. A plan holds text, so the bytes are escaped in the way that `files.read` escapes them.
    plan.put(path, task.encode("utf-16").decode(errors="surrogateescape"), is_private=True)
    create = ["schtasks", "/Create", "/F", "/TN", _JOB_NAME, "/XML", str(path)]
    plan.commands.append(Command(create, if_failed=f"Run it yourself to schedule the nightly run. {_CATCH_UP_NOTE}"))
    return "schtasks"
