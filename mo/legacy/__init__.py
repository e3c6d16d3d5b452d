"""The old Model Optimizer's op classes and helpers. Nothing here is loaded until a plugin imports it."""
