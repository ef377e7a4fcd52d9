"""A network that is not there: no name is looked up, and nothing is sent."""

import json
from typing import NamedTuple

from memwell.webhooks.network import Destination

URL = "https://hooks.example.com/memory"
# The guard refuses the documentation ranges, so this has to look public. Nothing connects to it.
PUBLIC = "93.184.216.34"


class Sent(NamedTuple):
    destination: Destination
    headers: dict[str, str]
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class FakeCourier:
    def __init__(self):
        self.addresses = [PUBLIC]
        # A status, an exception to raise, or a function that gives either.
        self.answer = 200
        self.sent = []

    def resolve(self, host, port):
        return self.addresses

    def post(self, destination, headers, body):
        self.sent.append(Sent(destination, dict(headers), body))
        answer = self.answer() if callable(self.answer) else self.answer
        if isinstance(answer, Exception):
            raise answer
        return answer
