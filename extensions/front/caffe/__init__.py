"""Translates Caffe layers."""
