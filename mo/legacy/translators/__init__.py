"""Spells the nodes that old plugins make in the op set."""
