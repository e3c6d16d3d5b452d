"""Translates Paddle ops."""
