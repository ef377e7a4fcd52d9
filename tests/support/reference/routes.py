"""The REST routes."""

from memwell.http.endpoints import REST
from tests.support.reference.markdown import parameters


def blocks():
    for endpoint in sorted(REST, key=lambda endpoint: endpoint.path):
        tool = f" Its tool is [`{endpoint.tool}`](tools.md#{endpoint.tool})." if endpoint.tool else ""
        yield f"## {endpoint.method} {endpoint.path}"
        yield endpoint.operation.description + tool
        yield from parameters(endpoint.operation.schema)
