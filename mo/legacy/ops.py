"""The old tool's own op classes, whichever of its modules held them. `translators/` says what each means."""

from typing import Any, ClassVar

from mo.graph.graph import Graph
from mo.legacy.op import Op

# Ops whose class has the op's name, and whose operands and meaning are those of the op set's op on the right.
SAME_AS = {
    **{name: name for name in ("Add", "Sub", "Mul", "Div", "Pow", "Less", "Greater", "Equal", "Identity", "Tile")},
    **{name: name for name in ("Sigmoid", "Log", "Abs", "Exp", "Tanh", "Erf", "Floor", "Sin", "Cos", "Sqrt", "Sign")},
    "Maximum": "Max",
    "Minimum": "Min",
    "GreaterEqual": "GreaterOrEqual",
    "LessEqual": "LessOrEqual",
    "LogicalAnd": "And",
    "LogicalOr": "Or",
    "LogicalNot": "Not",
    "Negative": "Neg",
    "Ceiling": "Ceil",
    "ReLU": "Relu",
    "SoftPlus": "Softplus",
    "Select": "Where",
}
REDUCTIONS = ("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd")

# By class name: the op's name, and its attributes' defaults.
_OTHERS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in ("Result", "Cast", "FloorMod", "Squeeze", "Unsqueeze", "Transpose")},
    **{name: (name, {}) for name in ("StridedSlice", "Gather", "Clamp", "AttributedClamp", "Crop", "Slice")},
    **{name: (name, {}) for name in ("Split", "VariadicSplit", "Range", "MVN", "Convolution", "Pooling")},
    **{name: (name, {"keep_dims": 0}) for name in REDUCTIONS},
    "AttributedPad": ("AttributedPad", {"mode": "constant", "fill_value": 0.0}),
    "AttributedSplit": ("AttributedSplit", {"axis": 1}),
    "Broadcast": ("Broadcast", {"mode": "numpy"}),
    "Concat": ("Concat", {"axis": 1}),
    "Elu": ("Elu", {"alpha": 1.0}),
    "Interpolate": ("Interpolate", {"version": "opset1"}),
    "LeakyReLU": ("LeakyReLU", {}),
    "MatMul": ("MatMul", {"transpose_a": False, "transpose_b": False}),
    "PackOp": ("Pack", {}),
    "Pad": ("Pad", {"mode": "constant"}),
    "Reshape": ("Reshape", {"special_zero": True}),
    "Shape": ("ShapeOf", {}),
    "Softmax": ("SoftMax", {"axis": 1}),
    "UpsampleOp": ("Upsample", {}),
}


class _BuiltIn(Op):
    defaults: ClassVar[dict[str, Any]] = {}

    def __init__(self, graph: Graph, attrs: dict[str, Any] | None = None) -> None:
        super().__init__(graph, {"op": self.op, "type": self.op} | self.defaults, attrs)
        if "num_splits" in self.attrs:
            self.attrs.setdefault("out_ports_count", self.attrs["num_splits"])


class Const(_BuiltIn):
    op = "Const"


for _name, (_op, _defaults) in ({name: (name, {}) for name in SAME_AS} | _OTHERS).items():
    globals()[_name] = type(_name, (_BuiltIn,), {"op": _op, "defaults": _defaults, "__module__": __name__})
