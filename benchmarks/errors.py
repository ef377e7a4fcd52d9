"""The one failure that the runners report as a message rather than a traceback."""


class BenchmarkError(Exception):
    """The run cannot give figures that mean anything."""
