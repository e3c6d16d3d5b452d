"""Translates MXNet ops."""
