"""The ONNX domains."""

from mo.plugin import Dialect

# Before opset 6, `consumed_inputs` only allowed work in place.
onnx = Dialect("onnx", ignores=("consumed_inputs",))
preview = Dialect("ai.onnx.preview")
