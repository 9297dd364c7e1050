"""Measures the gateway over HTTP, beside Marquez and as its store grows: `python -m benchmarks --help`."""
