"""The back passes for ONNX, in running order."""

from .passes import KeepResidualsApart, LowerToOnnx, SeparateOutputs

ORDER = [LowerToOnnx, KeepResidualsApart, SeparateOutputs]
