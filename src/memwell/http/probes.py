"""What an orchestrator and a monitor ask: probes and Prometheus metrics. No label holds what a client chose."""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.metrics_core import Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memwell import __version__
from memwell.errors import MemwellError, ModelError, StorageError
from memwell.http.auth import Auth
from memwell.http.replies import Refusal, reply
from memwell.operations.runtime import Runtime
from memwell.settings import HttpSettings
from memwell.storage.migrations import FORMAT_VERSION

_METHODS = ("GET", "HEAD", "POST", "PATCH", "DELETE", "OPTIONS")


class Metrics:
    def __init__(self, shared: Path | None = None) -> None:
        """In a worker, PROMETHEUS_MULTIPROC_DIR names `shared`, so every count is kept in a file there."""
        self.registry = CollectorRegistry()
        registry = None if shared else self.registry
        self._tool_calls = Counter("mcp_tool_calls", "MCP tool calls.", ["tool", "outcome"], registry=registry)
        self._tool_seconds = Histogram("mcp_tool_latency_seconds", "Time in a tool.", ["tool"], registry=registry)
        self._requests = Counter("api_requests", "HTTP requests.", ["route", "method", "status"], registry=registry)
        self._seconds = Histogram("api_request_latency_seconds", "Time to answer.", ["route"], registry=registry)
        build = Gauge("mcp_build_info", "The running version.", ["version"], registry=registry, multiprocess_mode="max")
        build.labels(__version__).set(1)
        if shared:
            MultiProcessCollector(self.registry, str(shared))  # type: ignore[no-untyped-call]
            self.registry.register(_AllWorkers(shared))
        else:
            ProcessCollector(registry=self.registry)

    def tool_called(self, tool: str, is_error: bool, seconds: float) -> None:
        self._tool_calls.labels(tool, "error" if is_error else "ok").inc()
        self._tool_seconds.labels(tool).observe(seconds)

    def answered(self, route: str, method: str, status: int, seconds: float) -> None:
        self._requests.labels(route, method if method in _METHODS else "OTHER", f"{status // 100}xx").inc()
        self._seconds.labels(route).observe(seconds)


class _AllWorkers(Collector):
    """The `process_` metrics, added up over the workers that are running."""

    def __init__(self, shared: Path) -> None:
        self._shared = shared

    def collect(self) -> Iterable[Metric]:
        totals: dict[str, Metric] = {}
        for file in self._shared.glob("*.pid"):
            # A worker may end while it is being read.
            with suppress(OSError, ValueError):
                for metric in ProcessCollector(pid=partial(int, file.read_text()), registry=None).collect():
                    if total := totals.get(metric.name):
                        values = total.samples[0].value, metric.samples[0].value
                        combined = min(values) if metric.name == "process_start_time_seconds" else sum(values)
                        metric.samples = [metric.samples[0]._replace(value=combined)]
                    totals[metric.name] = metric
        return totals.values()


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
