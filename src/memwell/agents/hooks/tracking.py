"""PostToolUse: a line in the search log for each memory_search."""

import json
import time
from typing import Any

from memwell import journal
from memwell.agents.payload import Payload
from memwell.settings import Settings
from memwell.trust.redaction import scrub


def track_search(payload: Payload, settings: Settings) -> None:
    if not (settings.tracks_searches and payload.tool.endswith("memory_search")):
        return
    given, results = payload.tool_input, _results(payload.value("tool_response", "toolResponse", "tool_output"))
    best = results[0] if results and isinstance(results[0], dict) else {}
    record = {
        "query": scrub(given.text("query")[:10_000])[0][:500],
        "results_count": None if results is None else len(results),
        "top_confidence": best.get("confidence", best.get("score")),
        "scope": given.text("scope") or None,
        "namespace": given.text("namespace") or None,
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime()),
        "cwd": str(payload.cwd or ""),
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
