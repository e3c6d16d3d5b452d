"""Compares the ops of Caffe, MXNet and Paddle with the frameworks themselves: `python -m tools.frameworks`."""
