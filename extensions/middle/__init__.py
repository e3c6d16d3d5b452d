"""Optimisations, written once for every source and target."""
