"""The REST endpoints. Each is an operation, so its signature gives its validation and its OpenAPI entry."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from memwell.errors import NotFound
from memwell.operations.core.context import Context
from memwell.operations.core.finding import let_linking_finish
from memwell.operations.core.parameters import (
    MAX_TAGS,
    Content,
    FilledName,
    Line,
    Metadata,
    Name,
    Share,
    Tags,
    Time,
    between,
    doc,
    top_level,
)
from memwell.operations.core.registry import KEEP, Effect, Operation
from memwell.operations.core.results import Result, memory_record
from memwell.operations.tools import forget, get, history, listing, reports, webhook
from memwell.operations.tools import search as searching
from memwell.operations.tools import update as editing
from memwell.operations.tools.consolidate import knowledge_gaps
from memwell.records import Scope, SearchMode
from memwell.storage import links, memories
from memwell.storage.memories import SortKey, SortOrder
from memwell.trust import integrity

Offset = Annotated[int, between(0, 100_000, 0)]
Handler = Callable[..., Result]


class Endpoint(NamedTuple):
    method: str
    path: str
    operation: Operation[Any]
    # The MCP tool whose result it gives, if there is one.
    tool: str | None

    @property
    def has_body(self) -> bool:
        return self.method in ("POST", "PATCH")


ENDPOINTS: list[Endpoint] = []


def endpoint_for(route: str, function: Handler, tool: Operation[Any] | None = None) -> Endpoint:
    method, path = route.split()
    effect = {"GET": Effect.READ, "DELETE": Effect.DESTRUCTIVE}.get(method, Effect.WRITE)
    return Endpoint(method, path, Operation(function.__name__, effect, function), tool.name if tool else None)


def endpoint(route: str, tool: Operation[Any] | None = None) -> Callable[[Handler], Handler]:
    def register(function: Handler) -> Handler:
        ENDPOINTS.append(endpoint_for(route, function, tool))
        return function

    return register


endpoint("GET /api/stats", get.stats)(get.stats.function)
endpoint("GET /api/insights", reports.insights)(reports.insights.function)


@endpoint("GET /api/search", searching.search)
def search(
    context: Context,
    *,
    q: Content,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    document_type: Name | None = None,
    language: Name | None = None,
    tags: Annotated[Line, doc("Comma-separated; all must be present")] = "",
    mode: SearchMode = "hybrid",
    detail: searching.Detail = "summary",
    limit: Annotated[int, between(1, 100, 20)] = 20,
    offset: Offset = 0,
    min_confidence: Share | None = None,
    date_from: Time | None = None,
    date_to: Time | None = None,
    as_of: get.AsOf | None = None,
) -> Result:
    """Find memories by meaning and by keyword."""
    return searching.search.function(
        context,
        q,
        scope=scope,
        namespace=namespace,
        department=department,
        document_type=document_type,
        language=language,
        tags=[tag.strip() for tag in tags.split(",") if tag.strip()][:MAX_TAGS],
        search_mode=mode,
        detail_level=detail,
        limit=limit,
        offset=offset,
        min_confidence=min_confidence,
        date_from=date_from,
        date_to=date_to,
        as_of=as_of,
    )


@endpoint("GET /api/memories", get.browse)
def list_memories(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    document_type: Name | None = None,
    limit: Annotated[int, between(1, 100, 20)] = 20,
    offset: Offset = 0,
    sort_by: SortKey = "created_at",
    sort_order: SortOrder = "desc",
) -> Result:
    """Browse memories a page at a time."""
    return get.browse.function(
        context,
        scope=scope,
        namespace=namespace,
        department=department,
        document_type=document_type,
        limit=limit,
        offset=offset,
        sort_by=sort_by,
        sort_order=sort_order,
    )


endpoint("GET /api/memories/{id}", get.get)(get.get.function)


@endpoint("GET /api/memories/{id}/versions", history.versions)
def versions(
    context: Context, *, id: FilledName, limit: Annotated[int, between(1, 200, 50)] = 50, offset: Offset = 0
) -> Result:
    """List the earlier states of a memory, newest first."""
    return history.versions.function(context, id, limit=limit, offset=offset)


@endpoint("GET /api/memories/{id}/related", searching.related)
def related(
    context: Context,
    *,
    id: FilledName,
    limit: Annotated[int, between(1, 50, 10)] = 10,
    min_similarity: Share | None = None,
) -> Result:
    """Find the memories closest in meaning to one."""
    return searching.related.function(context, id, limit=limit, min_similarity=min_similarity)


@endpoint("PATCH /api/memories/{id}", editing.update)
def update(
    context: Context,
    *,
    id: FilledName,
    content: Content | None = None,
    title: Line | None = None,
    tags: Tags | None = None,
    metadata: Metadata | None = None,
    expires_at: Annotated[Time, doc("ISO date or instant; null clears it")] | None = KEEP,
    expected_version: Annotated[int, Field(ge=1)] | None = None,
    changed_by: Name | None = None,
) -> Result:
    """Edit a memory in place. The earlier text is kept as a version."""
    return editing.update.function(
        context,
        id,
        content=content,
        title=title,
        tags=tags,
        metadata=metadata,
        expires_at=expires_at,
        expected_version=expected_version,
        changed_by=changed_by or context.caller.principal or "web-dashboard",
    )


@endpoint("DELETE /api/memories/{id}", forget.delete)
def delete(context: Context, *, id: FilledName) -> Result:
    """Erase a memory and its history, for good."""
    result = forget.delete.function(context, id)
    if not result["deleted"]:
        raise NotFound
    return result


@endpoint("GET /api/graph")
def graph(
    context: Context,
    *,
    namespace: Name | None = None,
    limit: Annotated[int, between(1, 500, 200)] = 200,
    min_importance: Share | None = None,
    refresh: Annotated[bool, doc("Has no effect, since nothing is cached")] = False,
) -> Result:
    """The most important memories as `nodes`, the links among them as `edges`, and their `total`."""
    let_linking_finish(context)
    wanted = top_level(None, namespace)._replace(min_importance=min_importance)
    with context.read() as tx:
        nodes = memories.page(tx, wanted, limit, sort_by="importance_score")
        among = links.among(tx, [node.key for node in nodes])
    edges = [
        {
            "source": link.source_id,
            "target": link.target_id,
            "similarity": link.confidence_score,
            "relation": link.relation,
            "kind": link.source_kind,
            "confidence": link.confidence,
        }
        for link in among
    ]
    return {"nodes": list(map(memory_record, nodes)), "edges": edges, "total": len(nodes)}


@endpoint("GET /api/manifest", listing.manifest)
def manifest(
    context: Context,
    *,
    scope: Scope | None = None,
    namespace: Name | None = None,
    department: Name | None = None,
    document_type: Name | None = None,
    limit: Annotated[int, between(1, 1000, 500)] = 500,
    offset: Offset = 0,
) -> Result:
    """An index without content. Each entry also has a `hash`, and `memories_merkle_root` covers this page."""
    result = listing.manifest.function(
        context,
        scope=scope,
        namespace=namespace,
        department=department,
        document_type=document_type,
        limit=limit,
        offset=offset,
    )
    with context.snapshot() as tx:
        found = filter(None, (memories.with_id(tx, entry["id"]) for entry in result["entries"]))
        leaves = {memory.id: integrity.leaf(memory) for memory in found}
    entries = [entry | {"hash": leaves[entry["id"]]} for entry in result["entries"] if entry["id"] in leaves]
    return result | {"entries": entries, "memories_merkle_root": integrity.root(leaves.values())}


@endpoint("GET /api/health", reports.health)
def health(context: Context, *, scope: Scope | None = None, namespace: Name | None = None) -> Result:
    """One verdict on the store, and as `knowledge_gaps` the searches that keep finding nothing."""
    verdict = reports.health.function(context, scope=scope, namespace=namespace)
    return verdict | {"knowledge_gaps": knowledge_gaps(context, top_level(scope, namespace))}


@endpoint("GET /api/webhooks", webhook.webhook)
def list_webhooks(context: Context, *, namespace: Name | None = None) -> Result:
    """List the webhook targets."""
    return webhook.webhook.function(context, "list", namespace=namespace)


@endpoint("POST /api/webhooks", webhook.webhook)
def register_webhook(
    context: Context,
    *,
    url: webhook.Url,
    secret: Name | None = None,
    events: webhook.Events | None = None,
    scope: Scope | None = None,
    namespace: Name | None = None,
) -> Result:
    """Register a webhook target."""
    return webhook.webhook.function(
        context, "register", url=url, secret=secret, events=events, scope=scope, namespace=namespace
    )


@endpoint("POST /api/webhooks/dispatch", webhook.webhook)
def dispatch_webhooks(context: Context, *, namespace: Name | None = None) -> Result:
    """Send one batch of the deliveries that are due."""
    return webhook.webhook.function(context, "dispatch", namespace=namespace)


@endpoint("DELETE /api/webhooks/{id}", webhook.webhook)
def delete_webhook(context: Context, *, id: FilledName) -> Result:
    """Delete a webhook target, with all that is queued for it."""
    return webhook.webhook.function(context, "delete", id=id)
