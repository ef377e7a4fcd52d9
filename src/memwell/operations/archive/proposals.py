"""Corrections that the user keeps typing, which become notes only when the user accepts them."""

from typing import Annotated, Any

from typing_extensions import TypedDict

from memwell.archive import corrections
from memwell.archive.corrections import Proposal
from memwell.errors import NotFound
from memwell.operations.archive.keeping import NO_ARCHIVE, Drafted, drafted, in_project, place, require_local_user
from memwell.operations.archive_search.access import visible
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Content, FilledName, Offset, between
from memwell.operations.core.registry import Effect, local_operation, operation
from memwell.operations.core.results import Reply
from memwell.operations.writing import gate, undo
from memwell.operations.writing.drafts import draft
from memwell.records import Memory, Scope
from memwell.storage.archive import archive_path
from memwell.storage.archive.database import Archive
from memwell.storage.engine import Transaction
from memwell.text.times import to_iso

_MOST_SHOWN = 10


class TypedCorrection(TypedDict):
    id: str
    agent: str
    session_id: str
    date: str
    text: str


class ProposedCorrection(TypedDict):
    id: str
    text: str
    # The folder of the one project in which it was typed, or None if it would hold everywhere.
    project: str | None
    sessions: int
    latest: list[TypedCorrection]


class ProposedCorrections(Reply):
    has_archive: bool
    total: int
    items: list[ProposedCorrection]


class DismissedCorrection(Reply):
    dismissed: str


@operation("list_corrections", Effect.READ, dashboard="GET /corrections")
def list_corrections(
    context: Context, *, limit: Annotated[int, between(1, 100, 20)] = 20, offset: Offset = 0
) -> ProposedCorrections:
    """The corrections that the user has typed in several past sessions, and has neither accepted nor dismissed."""
    found = _proposals(context)
    shown = [_record(proposal) for proposal in (found or [])[offset : offset + limit]]
    return {"has_archive": found is not None, "total": len(found or []), "items": shown}


@operation("accept_correction", Effect.WRITE, dashboard="POST /corrections/{id}/accept")
def accept_correction(
    context: Context, *, id: FilledName, content: Content | None = None, scope: Scope | None = None
) -> gate.StoreResult:
    """Store a proposed correction as a note: in its project if it was typed in only one, and else for all."""
    proposal = _proposal(context, id)
    if folder := _project(proposal):
        context = in_project(context, folder)
    result = gate.admit(context, _note(context, proposal, content, scope))
    _settle(context, proposal)
    return result


@local_operation("draft_correction", Effect.READ)
def draft_correction(context: Context, *, id: str, content: str | None = None, scope: Scope | None = None) -> Drafted:
    """The note that `accept_correction` would store, for a team's server."""
    proposal = _proposal(context, id)
    return drafted(context, _note(context, proposal, content, scope), _project(proposal) or "")


def _note(context: Context, proposal: Proposal, content: str | None, scope: Scope | None) -> Memory:
    first, last = (to_iso(proposal.said[at].time)[:10] for at in (0, -1))
    return draft(
        context,
        content or proposal.text,
        *place(context, scope or (None if _project(proposal) else "global")),
        document_type="convention",
        tags=["correction"],
        source=f"Typed in {len(proposal.said)} sessions, {first} to {last}",
        metadata={"sessions": [f"{said.agent} {said.session}" for said in proposal.said[-_MOST_SHOWN:]]},
    )


@operation("dismiss_correction", Effect.WRITE, dashboard="POST /corrections/{id}/dismiss")
def dismiss_correction(context: Context, *, id: FilledName) -> DismissedCorrection:
    """Never propose this correction again, however often it is typed."""
    proposal = _proposal(context, id)
    _settle(context, proposal)
    return {"dismissed": proposal.text}


def _settle(context: Context, proposal: Proposal) -> None:
    if context.action:
        with context.write() as tx:
            undo.add_step(tx, "proposal", None, {"wordings": sorted(proposal.wordings)})
    corrections.settle(context.settings.home, proposal)


@undo.undoes("proposal")
def _propose_again(context: Context, tx: Transaction, memory: Memory | None, detail: dict[str, Any]) -> None:
    require_local_user(context)
    corrections.reopen(context.settings.home, detail["wordings"])


def open_proposals(context: Context, namespace: str | None) -> list[ProposedCorrection]:
    return [_record(proposal) for proposal in _proposals(context, namespace) or ()]


def _proposals(context: Context, namespace: str | None = None) -> list[Proposal] | None:
    require_local_user(context)
    # Opening it for writing would create it, and that is for the user to choose.
    if not archive_path(context.settings.home).is_file():
        return None
    with visible(context, namespace) as shown:
        projects = shown.projects
    with Archive(context.settings.home) as archive:
        with context.without_model_on_failure("Corrections were compared by their words alone."):
            return corrections.proposals(archive, context.embedder, projects)
        return corrections.proposals(archive, None, projects)


def _proposal(context: Context, id: str) -> Proposal:
    if (found := _proposals(context)) is None:
        raise NotFound(NO_ARCHIVE)
    for proposal in found:
        if proposal.id == id:
            return proposal
    raise NotFound(f"No open proposal has the id {id[:60]}. `memwell archive corrections` lists them.")


def _project(proposal: Proposal) -> str | None:
    folders = {said.project_path for said in proposal.said}
    return (folders.pop() or None) if len(folders) == 1 else None


def _record(proposal: Proposal) -> ProposedCorrection:
    latest: list[TypedCorrection] = [
        {
            "id": said.item,
            "agent": said.agent,
            "session_id": said.session,
            "date": to_iso(said.time),
            "text": said.correction.text,
        }
        for said in proposal.said[-_MOST_SHOWN:]
    ]
    return {
        "id": proposal.id,
        "text": proposal.text,
        "project": _project(proposal),
        "sessions": len(proposal.said),
        "latest": latest,
    }
