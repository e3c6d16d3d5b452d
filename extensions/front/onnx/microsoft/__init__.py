"""ONNX Runtime's own domain: the fused and quantised ops that its optimiser leaves in a model."""

from mo.plugin import Dialect

microsoft = Dialect("com.microsoft")
