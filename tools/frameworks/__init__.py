"""Compares Caffe's layers and MXNet's ops with the frameworks themselves: `python -m tools.frameworks`."""
