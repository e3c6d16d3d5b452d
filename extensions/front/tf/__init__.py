"""Passes and translators for TensorFlow's ops."""
