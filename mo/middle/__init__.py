"""A path of the old Model Optimizer."""
