"""Rules that rewrite ops into a form which the chosen opset has, and ONNX Runtime runs."""
