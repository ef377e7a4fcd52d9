"""Finding out what is wrong with an installation. No check changes, creates or downloads anything."""

from memwell.agents.doctor import background, connections, store
from memwell.agents.doctor.findings import CheckResult
from memwell.agents.setup.machine import Machine


def examine(machine: Machine, now: float) -> list[CheckResult]:
    settings = machine.source.current()
    return [
        *store.config(settings),
        *store.database_and_models(settings),
        *connections.registrations(machine),
        *connections.hooks_registered(machine),
        *background.hook_problems(settings, now),
        *background.nightly_run(machine, now),
        *background.review(machine, now),
    ]
