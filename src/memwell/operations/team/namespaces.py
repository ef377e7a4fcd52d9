"""Which of a caller's namespaces the project on its machine gets."""

import zlib
from collections.abc import Sequence

from memwell.records import EVERYTHING
from memwell.storage import project_claims
from memwell.storage.engine import Database
from memwell.workspace.projects import Claim
from memwell.workspace.remote import RemoteProject


def namespace_for(database: Database, project: RemoteProject, held: Sequence[str] | None, *, claim: bool) -> str:
    """`held` is None for a caller who reaches every namespace. With `claim`, other clones will get the same one."""
    if project.namespace and (held is None or project.namespace in held):
        return project.namespace
    with database.read(EVERYTHING) as tx:
        claims = project_claims.all_claims(tx)
    namespace, is_new = _choose(project, held, claims)
    if not (claim and is_new and (project.origin or project.root_commit)):
        return namespace
    with database.write(EVERYTHING) as tx:
        namespace, is_new = _choose(project, held, project_claims.all_claims(tx))
        if is_new:
            # The namespace is part of the key, so that one tenant's claim never replaces another's.
            key = f"remote:{project.origin or project.root_commit} {namespace}"
            project_claims.save(tx, Claim(namespace, key, project.origin, project.root_commit))
    return namespace


def _choose(project: RemoteProject, held: Sequence[str] | None, claims: Sequence[Claim]) -> tuple[str, bool]:
    """The namespace, and whether it was chosen by a name, which another clone's folder may not have."""
    claims = [claim for claim in claims if held is None or claim.namespace in held]
    if own := next((claim for claim in claims if _is_same(project, claim)), None):
        return own.namespace, False
    # The name in the origin comes first, since every clone has it.
    names = list(filter(None, [(project.origin or "").rpartition("/")[2], project.name]))
    if held is not None:
        spelled = {namespace.casefold(): namespace for namespace in held}
        matches = (name if name in held else spelled.get(name.casefold()) for name in names)
        found = next(filter(None, matches), None)
        return found or held[0], found is not None
    # An origin is in lower case, while the folder has the name as people write it.
    name = project.name if project.name.casefold() == names[0] else names[0]
    identity = project.origin or project.root_commit
    if identity and any(claim.namespace == name for claim in claims):
        name = f"{name}-{zlib.crc32(identity.encode()) >> 8:06x}"
    return name, True


def _is_same(project: RemoteProject, claim: Claim) -> bool:
    if project.origin:
        return project.origin == claim.origin
    return project.root_commit is not None and project.root_commit == claim.root_commit
