"""TFLite's built-in and custom ops, and what many of their translators share."""

from mo.plugin import Builder, Dialect, ShapeError, Unsupported, Value

# These only say how integer kernels compute.
tflite = Dialect("tflite", ignores=("asymmetric_quantize_inputs", "pot_scale_int16", "quantized_bias_type"))


def activated(g: Builder, x: Value, activation: str) -> Value:
    """Applies a fused activation. LiteRT's kernels ignore any but these."""
    match activation:
        case "NONE":
            return x
        case "RELU":
            return g.Relu(x)
        case "RELU6":
            return g.Clip(x, 0, 6)
        case "RELU_N1_TO_1":
            return g.Clip(x, -1, 1)
    raise Unsupported(f"its fused activation {activation} is not supported")


def is_same(padding: str) -> bool:
    if padding not in ("SAME", "VALID"):
        raise ShapeError(f"'{padding}' is no kind of padding")
    return padding == "SAME"
