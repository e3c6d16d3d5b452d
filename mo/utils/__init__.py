"""Errors, files, text, and the base class of analyzers."""
