"""Damages models at random, and checks that `mo` converts or refuses each: `python -m tools.mutation`."""
