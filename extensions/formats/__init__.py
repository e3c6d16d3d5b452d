"""Encodings that several sources and targets share."""
