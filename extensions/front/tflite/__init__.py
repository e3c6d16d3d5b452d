"""Passes and translators for TFLite's ops."""
