"""Keeping a pinned process or an API key to its namespaces. What each may see is enforced in storage."""

from typing import Any

from memwell.errors import NotPermitted
from memwell.operations.registry import Effect, Operation
from memwell.records import View
from memwell.vault.folder import located

_BY_ID = ("id", "memory_id", "memories")


def confine(operation: Operation[Any], keywords: dict[str, Any], view: View, pin: str | None) -> View:
    """Set the namespace among the call's `keywords`, and return the view under which it is to run."""
    is_pinned = view.namespaces is None
    held = ((pin,) if pin else None) if is_pinned else view.namespaces
    if held is None:
        return view
    conditions = keywords.get("filter") or {}
    asked = keywords.get("namespace") or conditions.get("namespace")
    if keywords.get("vault_path"):
        folder = located(keywords["vault_path"]).name
        if folder not in held:
            raise NotPermitted("Vault path is outside the pinned namespace")
        asked = asked or folder
    # A pin replaces the namespace that was asked for, except where that would erase the wrong memories.
    if asked and asked not in held and (operation.effect is Effect.DESTRUCTIVE or not is_pinned):
        raise NotPermitted("Namespace not permitted")
    chosen = asked if asked in held else held[0]
    if conditions.get("namespace"):
        keywords["filter"] = conditions | {"namespace": chosen}
    if "namespace" in operation.schema["properties"]:
        keywords["namespace"] = chosen
        return view._replace(namespaces=held)
    return view._replace(namespaces=held if any(map(keywords.get, _BY_ID)) else (chosen,))
