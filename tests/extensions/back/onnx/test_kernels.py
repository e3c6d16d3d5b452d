import numpy as np
import onnx
import pytest
from mo.extensions.back.onnx.kernels import has_kernel
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

import mo
from mo.plugin import Registry
from mo.testing import build, evaluate, tensor
from mo.toolkit import dtype_named
from tests.support.runtimes import assert_close, run_as

TYPES = ["bool", *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64))]
# OneHot has a rule of its own. No source samples or quantises integers.
UNLISTED = ("OneHot", "GridSample", "QuantizeLinear")


def test_every_missing_integer_kernel_is_known():
    kernels = [kernel for kernel in get_all_opkernel_def() if not kernel.domain and kernel.provider.startswith("CPU")]
    unknown = []
    for name in Registry().ops.keys() & {kernel.op_name for kernel in kernels} - set(UNLISTED):
        if onnx.defs.has(name, 17):
            schema = onnx.defs.get_schema(name, 17)
            port = schema.inputs[name == "Where"]
            own = [
                k
                for k in kernels
                if k.op_name == name and k.version_range[0] <= schema.since_version <= k.version_range[1]
            ]
            runs = {type for kernel in own for type in kernel.type_constraints.get(port.type_str, port.types)}
            unknown += [
                (name, type)
                for type in TYPES
                if f"tensor({type})" in port.types - runs and has_kernel(name, np.dtype(type))
            ]
    assert not unknown


@pytest.mark.parametrize("type", [*TYPES, "float16", "float64"])
def test_images_of_any_type_are_rearranged(type):
    def rearrange(g, x):
        return g.DepthToSpace(x, blocksize=2), g.SpaceToDepth(x, blocksize=2), g.Resize(x, None, [1.0, 1, 2, 2])

    graph = build(rearrange, x=tensor(["n", 4, 2, "w"], type))
    x = (np.arange(64).reshape(2, 4, 2, 4) % 5).astype(type)
    assert_close(run_as(".onnx", graph, [x]), evaluate(graph, x))


def test_type_that_nothing_holds_draws_a_warning(tmp_path, caplog):
    mo.save_model(build(lambda g, x: g.CumSum(x, 0), x=tensor([3], np.uint64)), tmp_path / "model.onnx")
    assert "ONNX Runtime has no CumSum for uint64" in caplog.text


def test_bfloat16_is_computed_in_float32_and_rounded(caplog):
    def narrow(g, x):
        x = g.cast(x, dtype_named("bfloat16"))
        return g.cast(g.Where(g.Less(x, 0), g.Expand(g.Mul(x, x), [2, 5]), g.Transpose(x)), np.float32)

    graph, x = build(narrow, x=[5]), np.linspace(-1.3, 0.9, 5, dtype=np.float32)
    assert_close(run_as(".onnx", graph, [x]), evaluate(graph, x))
    assert "ONNX Runtime has no" not in caplog.text
