"""Answers in JSON, and every failure in one shape."""

from collections.abc import Mapping

from starlette.responses import Response

from memwell.errors import InvalidInput, MemwellError, NotFound, NotPermitted, ReadOnly, VersionConflict
from memwell.log import REQUEST_ID
from memwell.operations.core.results import compact_json
from memwell.text.sanitize import sanitize_all

STATUSES = {
    "INVALID_INPUT": 400,
    "INVALID_JSON": 400,
    "BAD_REQUEST": 400,
    "UNAUTHORIZED": 401,
    "BAD_HOST": 403,
    "BAD_ORIGIN": 403,
    "NO_ACCESS": 403,
    "NAMESPACE_NOT_PERMITTED": 403,
    "READ_ONLY": 403,
    "NOT_FOUND": 404,
    "METHOD_NOT_ALLOWED": 405,
    "REQUEST_TIMEOUT": 408,
    "VERSION_CONFLICT": 409,
    "PAYLOAD_TOO_LARGE": 413,
    "RATE_LIMITED": 429,
    "INTERNAL": 500,
    "AUTH_NOT_CONFIGURED": 503,
    "UNAVAILABLE": 503,
}
_CODES = {NotFound: "NOT_FOUND", ReadOnly: "READ_ONLY", NotPermitted: "NAMESPACE_NOT_PERMITTED"}


class Refusal(Exception):
    def __init__(self, code: str, message: str, headers: Mapping[str, str] | None = None, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.headers = headers
        self.details = details

    def reply(self) -> Response:
        body = {"error": str(self), "code": self.code, "requestId": REQUEST_ID.get(), **self.details}
        return reply(sanitize_all(body), STATUSES[self.code], self.headers)


def reply(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(compact_json(body), status, headers, media_type="application/json")


def refusal_for(error: MemwellError) -> Refusal:
    if isinstance(error, InvalidInput):
        issues = {"formErrors": [] if error.fields else [str(error)], "fieldErrors": error.fields}
        return Refusal("INVALID_INPUT", str(error), issues=issues)
    if isinstance(error, VersionConflict):
        return Refusal("VERSION_CONFLICT", str(error), changes=error.changes)
    code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), None)
    # What is left is the database or a model, and either may be back in a moment.
    return Refusal(code, str(error)) if code else Refusal("UNAVAILABLE", str(error), {"Retry-After": "5"})
