"""Translates ONNX nodes, each in the meaning of its model's opset."""
