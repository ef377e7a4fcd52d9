"""A server run from the installed package, and a watch on what its pages do."""

import os
from contextlib import chdir, closing, contextmanager
from tempfile import TemporaryDirectory
from unittest import mock

import apsw
import httpx2

from memwell.operations.admin import api_keys
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource
from tests.dashboard.store import environment
from tests.http.serving import Process, call_tool
from tests.support.server import PATIENCE

_REPORT_VIOLATIONS = (
    "addEventListener('securitypolicyviolation', e => console.error('CSP', e.violatedDirective, e.blockedURI))"
)


class Site:
    """What an agent or the owner does while a page is open."""

    def __init__(self, server, path):
        self.server, self.path, self.url = server, path, server.url()

    def call(self, tool, headers=None, **arguments):
        with httpx2.Client(base_url=self.url, trust_env=False, timeout=PATIENCE) as client:
            result = call_tool(client, tool, headers, **arguments)
        assert isinstance(result, dict), result
        return result

    def store(self, content, **fields):
        return self.call("memory_store", content=content, **fields)["memory"]["id"]

    def read(self, id):
        return self.call("memory_get", id=id)["memory"]

    def live(self, namespace):
        return {item["id"] for item in self.call("memory_list", namespace=namespace)["items"]}

    def titled(self, title):
        return next(hit["id"] for hit in self.call("memory_search", query=title)["results"] if hit["title"] == title)

    def key(self, *namespaces):
        """The token of a new key."""
        with closing(Runtime(SettingsSource(db_path=str(self.path)))) as runtime:
            return api_keys.create_key(runtime.store().database, "ana", namespaces, "internal")[1]

    def expire_keys(self):
        with closing(apsw.Connection(str(self.path))) as connection:
            connection.set_busy_timeout(1000 * PATIENCE)
            connection.execute("UPDATE api_keys SET expires_at = 1")

    def stop(self):
        self.server.process.kill()
        self.server.wait()


@contextmanager
def serving(package, path, port=0):
    with TemporaryDirectory() as home:
        with mock.patch.dict(os.environ, environment(home), clear=True), chdir(home):
            server = Process(path, "--port", str(port), PYTHONPATH=str(package), MCP_RATELIMIT_DISABLED="1")
        with server:
            yield Site(server, path)


class Watch:
    """Collects console errors, CSP violations, uncaught exceptions and requests to other hosts."""

    def __init__(self, page, url):
        self.faults, self._excused = [], []
        page.add_init_script(_REPORT_VIOLATIONS)
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(f"Uncaught: {error}"))
        page.on("request", lambda sent: sent.url.startswith((f"{url}/", "data:")) or self.faults.append(sent.url))

    def excuse(self, failure):
        """The browser itself logs every request that fails, such as one that a test makes fail."""
        self._excused.append(failure)

    def unexcused(self):
        return [
            fault
            for fault in self.faults
            if not (fault.startswith("Failed to load resource") and any(failure in fault for failure in self._excused))
        ]
