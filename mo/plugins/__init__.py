"""Finds, imports and checks all that is pluggable."""
