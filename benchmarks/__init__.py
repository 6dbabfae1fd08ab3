"""Speed and scale, each measured beside its baseline in one run: ``python -m benchmarks``."""
