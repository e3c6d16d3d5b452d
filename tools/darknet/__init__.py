"""Compares Darknet's layers and published networks with Darknet itself: `python -m tools.darknet`."""
