"""Managing the servers that are told of changes."""

import threading
import uuid
from typing import Annotated, Literal, NotRequired, get_args

from pydantic import Field
from typing_extensions import TypedDict

from memwell.errors import InvalidInput
from memwell.operations.core.context import Context
from memwell.operations.core.parameters import FilledName, Name, doc
from memwell.operations.core.registry import Effect, operation
from memwell.operations.core.results import Reply, time_or_none
from memwell.records import Scope
from memwell.storage import webhooks
from memwell.storage.webhooks import Target
from memwell.webhooks import network
from memwell.webhooks.dispatch import Dispatcher

Action = Literal["register", "list", "delete", "dispatch"]
Url = Annotated[str, Field(max_length=2_000, description="A public http(s) URL")]
Events = Annotated[
    Name, doc("Comma-separated: memory.created, .updated, .superseded, .forgotten, .deleted. Default: * for all")
]

_EVENTS = tuple(f"memory.{kind}" for kind in ("created", "updated", "superseded", "forgotten", "deleted"))
_SCOPES: dict[str, Scope] = {scope: scope for scope in get_args(Scope)}
_MOST_TARGETS = 100
# A dispatch keeps one of a server's few worker threads while receivers answer, and writes need the others.
_DISPATCHES = threading.BoundedSemaphore(2)


class TargetRecord(TypedDict):
    id: str
    url: str
    has_secret: bool
    events: str
    scope: str | None
    namespace: str | None
    active: bool
    failure_count: int
    circuit_open_until: str | None
    created_at: str | None
    last_delivery_at: str | None


class WebhookReply(Reply):
    """Has the one optional key that belongs to the action, or `message` when webhooks are off."""

    action: Action
    enabled: bool
    message: NotRequired[str]
    targets: NotRequired[list[TargetRecord]]
    target: NotRequired[TargetRecord]
    dispatch: NotRequired[dict[str, int]]
    deleted: NotRequired[bool]


@operation("memory_webhook", Effect.WRITE, tool_set="full", is_open_world=True)
def webhook(
    context: Context,
    action: Action = "list",
    *,
    url: Url | None = None,
    secret: Annotated[Name, doc("Signs each delivery")] | None = None,
    events: Events | None = None,
    scope: Name | None = None,
    namespace: Name | None = None,
    id: Annotated[Name, doc("The target to delete")] | None = None,
) -> WebhookReply:
    """Have another server told when memories change: register, list or delete targets, or send what is queued.

    An event holds ids and labels, never text.
    """
    match action:
        case "register":
            return register_webhook(
                context, url=url or "", secret=secret, events=events, scope=_scope(scope), namespace=namespace
            )
        case "list":
            return list_webhooks(context, namespace=namespace)
        case "delete":
            return delete_webhook(context, id=id or "")
        case "dispatch":
            return dispatch_webhooks(context)


@operation("list_webhooks", Effect.READ, rest="GET /api/webhooks")
def list_webhooks(context: Context, *, namespace: Name | None = None) -> WebhookReply:
    """List the webhook targets."""
    if not context.settings.sends_webhooks:
        return _turned_off("list")
    with context.snapshot() as tx:
        listed = [one for one in webhooks.targets(tx) if not namespace or one.namespace in (None, namespace)]
    return {"action": "list", "enabled": True, "targets": list(map(_record, listed))}


@operation("register_webhook", Effect.WRITE, rest="POST /api/webhooks")
def register_webhook(
    context: Context,
    *,
    url: Url,
    secret: Name | None = None,
    events: Events | None = None,
    scope: Scope | None = None,
    namespace: Name | None = None,
) -> WebhookReply:
    """Register a webhook target."""
    if not context.settings.sends_webhooks:
        return _turned_off("register")
    target = _register(context, url, secret, events, scope, namespace)
    return {"action": "register", "enabled": True, "target": _record(target)}


@operation("dispatch_webhooks", Effect.WRITE, rest="POST /api/webhooks/dispatch")
def dispatch_webhooks(context: Context, *, namespace: Name | None = None) -> WebhookReply:
    """Send one batch of the deliveries that are due."""
    if not context.settings.sends_webhooks:
        return _turned_off("dispatch")
    return {"action": "dispatch", "enabled": True, "dispatch": _dispatch(context)}


@operation("delete_webhook", Effect.DESTRUCTIVE, rest="DELETE /api/webhooks/{id}")
def delete_webhook(context: Context, *, id: FilledName) -> WebhookReply:
    """Delete a webhook target, with all that is queued for it."""
    if not context.settings.sends_webhooks:
        return _turned_off("delete")
    if not id:
        raise InvalidInput("`id` is required to delete.", {"id": ["Field required"]})
    with context.write() as tx:
        found = [target for target in webhooks.targets(tx) if target.id == id]
        for target in found:
            webhooks.delete_target(tx, target)
    return {"action": "delete", "enabled": True, "deleted": bool(found)}


def _turned_off(action: Action) -> WebhookReply:
    return {"action": action, "enabled": False, "message": "Webhooks are off. Set MCP_WEBHOOKS=1 on the server."}


def _scope(given: str | None) -> Scope | None:
    name = (given or "").strip().lower()
    if name and name not in _SCOPES:
        raise InvalidInput(f"`scope` must be one of: {', '.join(_SCOPES)}.", {"scope": ["Unknown scope"]})
    return _SCOPES.get(name)


def _dispatch(context: Context) -> dict[str, int]:
    if not _DISPATCHES.acquire(blocking=False):
        context.warn("Nothing was sent, because other dispatches are still running. Try again in a minute.")
        return dict.fromkeys(("delivered", "failed", "dead", "attempted"), 0)
    try:
        return Dispatcher(context.store.database, context.view, context.courier, context.now).run()
    finally:
        _DISPATCHES.release()


def _register(
    context: Context, url: str | None, secret: str | None, events: str | None, scope: str | None, namespace: str | None
) -> Target:
    if not url:
        raise InvalidInput("`url` is required to register.", {"url": ["Field required"]})
    listed = (events or "").lower().replace(" ", "").split(",")
    named = [event for event in dict.fromkeys(listed) if event] or ["*"]
    if not set(named) <= {"*", *_EVENTS}:
        raise InvalidInput(f"`events` must be * or some of: {', '.join(_EVENTS)}.", {"events": ["Unknown event"]})
    url = network.check(url.strip(), context.courier.resolve).url
    subscribed = "*" if "*" in named else ",".join(named)
    with context.write() as tx:
        if len(webhooks.targets(tx)) >= _MOST_TARGETS:
            raise InvalidInput(f"There are {_MOST_TARGETS} targets already, which is the most. Delete one first.")
        target = Target(
            str(uuid.uuid4()), url, secret or None, subscribed, scope, namespace or None, tx.view.ceiling, tx.now
        )
        webhooks.save_target(tx, target)
    return target


def _record(target: Target) -> TargetRecord:
    return {
        "id": target.id,
        "url": target.url,
        "has_secret": target.secret is not None,
        "events": target.events,
        "scope": target.scope,
        "namespace": target.namespace,
        "active": target.active,
        "failure_count": target.failure_count,
        "circuit_open_until": time_or_none(target.circuit_open_until),
        "created_at": time_or_none(target.created_at),
        "last_delivery_at": time_or_none(target.last_delivery_at),
    }
