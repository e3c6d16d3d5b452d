"""Translates the ops of PyTorch's exported programs."""
