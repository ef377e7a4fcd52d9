"""After a tool call: a line in the search log for each memory_search."""

import json
import time
from typing import Any

from memwell import journal
from memwell.clients.core.events import Event
from memwell.clients.core.payload import Payload
from memwell.settings import Settings
from memwell.trust.redaction import scrub


def track_search(event: Event, settings: Settings) -> None:
    if not settings.tracks_searches:
        return
    given, results = Payload(event.arguments), _results(event.result)
    best = results[0] if results and isinstance(results[0], dict) else {}
    record = {
        "query": scrub(given.text("query")[:10_000])[0][:500],
        "results_count": None if results is None else len(results),
        "top_confidence": best.get("confidence", best.get("score")),
        "scope": given.text("scope") or None,
        "namespace": given.text("namespace") or None,
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime()),
        "cwd": event.cwd,
    }
    journal.append(journal.search_log_path(settings.home), record)


def _results(response: object) -> list[Any] | None:
    """Clients pass on the result, its text, or its content blocks. None if it cannot be found."""
    match response:
        case {"results": list(results)}:
            return results
        case {"content": inner} | {"text": inner} | [inner, *_]:
            return _results(inner)
        case str():
            try:
                return _results(json.loads(response))
            except ValueError:
                return None
    return None
