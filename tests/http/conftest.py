from contextlib import ExitStack

import pytest

from tests.http.serving import in_process
from tests.webhooks.network import FakeCourier


@pytest.fixture
def courier():
    return FakeCourier()


@pytest.fixture
def serve(address, clock, courier):
    """Start the app with these variables, and return its client."""
    with ExitStack() as stack:
        yield lambda **variables: stack.enter_context(in_process(address, clock, courier, **variables))


@pytest.fixture
def client(serve):
    return serve()
