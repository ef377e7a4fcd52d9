"""Measure Memwell's recall (`python -m benchmarks.quality`) and speed (`python -m benchmarks.speed`)."""
