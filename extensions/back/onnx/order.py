"""The back passes for ONNX, in running order."""

from .passes import LowerToOnnx, SeparateOutputs

ORDER = [LowerToOnnx, SeparateOutputs]
