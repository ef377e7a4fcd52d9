"""How much work a request is likely to be, judged before it runs."""

import json

from memwell.http.endpoints import DASHBOARD, REST
from memwell.http.scheduling import Weight
from memwell.operations.core.registry import DECLARED, Effect
from memwell.operations.tool_sets import named

# These go through a whole document, folder or namespace, however short the request is.
HEAVY = frozenset(
    {
        "change_many",
        "memory_canvas",
        "memory_communities",
        "memory_condense",
        "memory_consolidate",
        "memory_export",
        "memory_export_dataset",
        "memory_export_vault",
        "memory_extract_entities",
        "memory_extract_learnings",
        "memory_health",
        "memory_import",
        "memory_ingest",
        "memory_insights",
        "memory_revalidate",
        "memory_verify",
        "vault_sync",
    }
)
_HEAVY_BODY = 16 * 1024
_ENDPOINTS = {f"{endpoint.method} {endpoint.path}": endpoint for endpoint in (*REST, *DASHBOARD)}


def weigh(method: str, route: str, body: bytes) -> Weight:
    if len(body) > _HEAVY_BODY:
        return Weight.HEAVY
    name = _operation_in(body, route) or f"{'GET' if method == 'HEAD' else method} {route}"
    if endpoint := _ENDPOINTS.get(name):
        return _of((endpoint.operation.wraps or endpoint.operation).name, endpoint.operation.effect)
    operation = named(name) or next((one for one in DECLARED if one.name == name), None)
    return _of(operation.name, operation.effect) if operation else Weight.READ


def _of(name: str | None, effect: Effect) -> Weight:
    if name in HEAVY:
        return Weight.HEAVY
    return Weight.READ if effect is Effect.READ else Weight.WRITE


def _operation_in(body: bytes, route: str) -> str | None:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        return None
    match route, message:
        case ("/mcp", {"params": {"name": str(name)}}) | ("/api/team/call", {"operation": str(name)}):
            return name
    return None
