"""Rules that respell ops in a form which the chosen opset has, and ONNX Runtime runs."""
