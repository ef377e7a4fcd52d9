"""Measure Memwell's recall (`python -m benchmarks.quality`) and speed (`python -m benchmarks.speed`)."""

import memwell.inference  # noqa: F401 (it turns off ONNX Runtime's telemetry, for the reference too)
