"""Finding out what is wrong with an installation. No check changes, creates or downloads anything."""

from memwell.agents.doctor.archive import check_archive
from memwell.agents.doctor.hooks import check_hooks
from memwell.agents.doctor.nightly_run import check_nightly_run
from memwell.agents.doctor.recall import check_hook_problems, check_recall
from memwell.agents.doctor.registrations import check_registrations, find_connections
from memwell.agents.doctor.results import CheckResult
from memwell.agents.doctor.review import check_review
from memwell.agents.doctor.store import check_config, check_database_and_models, check_store_at_hand
from memwell.agents.doctor.team import check_team
from memwell.agents.doctor.transcripts import check_transcripts
from memwell.agents.setup.machine import Machine


def examine(machine: Machine, now: float) -> list[CheckResult]:
    settings, connections = machine.source.current(), find_connections(machine)
    local = list(dict.fromkeys(one.client for one in connections if settings.team or not one.is_remote))
    return [
        *check_config(settings),
        *(check_team(settings.team, settings, machine.source.workspace()) if settings.team else ()),
        *check_database_and_models(settings),
        *check_store_at_hand(machine.source),
        *check_registrations(machine, connections),
        *check_hooks(machine, connections),
        *check_recall(settings),
        *check_hook_problems(settings, now),
        *check_nightly_run(machine, now),
        *check_transcripts(machine, local),
        *check_review(machine, local, now),
        *check_archive(machine.home),
    ]
