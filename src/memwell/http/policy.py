"""Which hosts and origins are served, and the headers that keep a browser from being turned against us."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from memwell.http.replies import Refusal
from memwell.settings import HttpSettings

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PATCH, DELETE, OPTIONS",
    "Access-Control-Allow-Headers": (
        "Content-Type, Authorization, X-Request-Id, MCP-Protocol-Version, Mcp-Method, Mcp-Name"
    ),
    "Access-Control-Max-Age": "600",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _hostname(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        return parts.hostname if "@" not in parts.netloc else None
    except ValueError:
        return None


class Policy:
    def __init__(self, settings: HttpSettings) -> None:
        self._origins = frozenset(settings.origins or ())
        own = {"localhost", "127.0.0.1", "::1", settings.bind.strip("[]")}
        self._hosts = own | set(filter(None, map(_hostname, self._origins))) if is_loopback(settings.bind) else None
        self._headers = _security_headers(settings)

    def check(self, request: Headers) -> None:
        host, origin = request.get("host", "").lower(), request.get("origin")
        # A page on the web can point a name of its own at this machine's loopback address.
        if self._hosts is not None and _hostname(f"//{host}") not in self._hosts:
            raise Refusal("BAD_HOST", "This host is not served. Behind a proxy, list it in MCP_ALLOWED_ORIGINS.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}", *self._origins):
            raise Refusal("BAD_ORIGIN", "This origin is not allowed. List it in MCP_ALLOWED_ORIGINS.")

    def headers(self, method: str, request: Headers) -> dict[str, str]:
        origin = request.get("origin", "")
        if origin.lower() not in self._origins:
            return dict(self._headers)
        allowed = {
            "Access-Control-Allow-Origin": origin,
            "Access-Control-Allow-Credentials": "true",
            "Access-Control-Expose-Headers": "X-Request-Id, X-RateLimit-Remaining, Retry-After, WWW-Authenticate",
        }
        return self._headers | allowed | (_PREFLIGHT if method == "OPTIONS" else {})


def _security_headers(settings: HttpSettings) -> dict[str, str]:
    headers = {
        "Vary": "Origin",
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
        "X-Frame-Options": "DENY",
        "Referrer-Policy": "no-referrer",
        "Permissions-Policy": "camera=(), microphone=(), geolocation=(), payment=(), usb=()",
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
    }
    if not settings.is_csp_disabled:
        connect = " ".join(["'self'", *(settings.extra_connect or ())])
        headers["Content-Security-Policy"] = (
            f"default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; "
            f"connect-src {connect}; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
        )
    if not (settings.is_hsts_disabled or is_loopback(settings.bind)):
        headers["Strict-Transport-Security"] = f"max-age={settings.hsts_seconds}; includeSubDomains"
    return headers
