"""What an orchestrator and a monitor ask."""

import time

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memwell.errors import MemwellError, ModelError, StorageError
from memwell.http.auth import Auth
from memwell.http.metrics import Metrics
from memwell.http.replies import Refusal, reply
from memwell.operations.runtime import Runtime
from memwell.settings import HttpSettings
from memwell.storage.layout import FORMAT_VERSION


def routes(runtime: Runtime, settings: HttpSettings, auth: Auth, metrics: Metrics) -> list[Route]:
    started = time.monotonic()

    def uptime() -> dict[str, int]:
        return {"uptime_s": int(time.monotonic() - started)}

    async def live(_: Request) -> Response:
        return reply({"status": "ok", **uptime()})

    def health(_: Request) -> Response:
        db_ok, embedder_ok = True, False
        try:
            slot = runtime.store().indexer.slot()[0]
            slot.start()
            embedder_ok = slot.is_loaded
        except (StorageError, ModelError) as error:
            db_ok = not isinstance(error, StorageError)
        is_ok = db_ok and (embedder_ok or not settings.health_needs_embedder)
        checks = {"db_ok": db_ok, "embedder_ok": embedder_ok, "schema_version": str(FORMAT_VERSION) if db_ok else None}
        return reply({"status": "ok" if is_ok else "degraded", **checks, **uptime()}, 200 if is_ok else 503)

    def ready(_: Request) -> Response:
        try:
            runtime.store().indexer.embedder(wait_for_download=False)
        except MemwellError:
            return reply({"status": "not-ready", "embedder_ok": False}, 503)
        return reply({"status": "ready", "embedder_ok": True})

    async def scrape(request: Request) -> Response:
        if not settings.has_metrics:
            raise Refusal("NOT_FOUND", "Metrics are off. Set MCP_METRICS_ENABLED=1.")
        auth.require_shared_token(request.headers)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return [Route("/live", live), Route("/health", health), Route("/ready", ready), Route("/metrics", scrape)]
