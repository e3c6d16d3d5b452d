"""Translates Darknet layers."""
