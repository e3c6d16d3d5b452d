"""Converts random graphs to every target, and compares each result with its source: `python -m tools.differential`."""
