"""Prometheus metrics. No label holds anything that a client chose."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from memwell import __version__

_METHODS = ("GET", "HEAD", "POST", "PATCH", "DELETE", "OPTIONS")


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self._tool_calls = Counter("mcp_tool_calls", "MCP tool calls.", ["tool", "outcome"], registry=registry)
        self._tool_seconds = Histogram("mcp_tool_latency_seconds", "Time in a tool.", ["tool"], registry=registry)
        self._requests = Counter("api_requests", "HTTP requests.", ["route", "method", "status"], registry=registry)
        self._seconds = Histogram("api_request_latency_seconds", "Time to answer.", ["route"], registry=registry)
        Gauge("mcp_build_info", "The running version.", ["version"], registry=registry).labels(__version__).set(1)
        ProcessCollector(registry=registry)

    def tool_called(self, tool: str, is_error: bool, seconds: float) -> None:
        self._tool_calls.labels(tool, "error" if is_error else "ok").inc()
        self._tool_seconds.labels(tool).observe(seconds)

    def answered(self, route: str, method: str, status: int, seconds: float) -> None:
        self._requests.labels(route, method if method in _METHODS else "OTHER", f"{status // 100}xx").inc()
        self._seconds.labels(route).observe(seconds)
