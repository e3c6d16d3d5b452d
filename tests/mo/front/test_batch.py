from contextlib import nullcontext

import numpy as np
import onnx
import pytest
import torch
from mo.extensions.load.onnx import OnnxLoader
from onnx.helper import make_node

import mo
from mo.opset import CumSum
from mo.plugin import Axes, Dialect, Loader, Op
from tests.support import torch_models
from tests.support.command import run_mo
from tests.support.onnx_models import convert, make_model
from tests.support.runtimes import assert_computes, run_onnx

RANDOM = np.random.default_rng(0)


def chain(shape, *steps):
    """Each step is an op, its constant operands after the running tensor, and perhaps its attributes."""
    nodes, constants = [], {}
    for index, (op, *operands) in enumerate(steps):
        attributes = operands.pop() if operands and isinstance(operands[-1], dict) else {}
        names = ["" if operand is None else f"c{index}_{port}" for port, operand in enumerate(operands)]
        constants |= {name: operand for name, operand in zip(names, operands) if name}
        nodes.append(make_node(op, [f"t{index}", *names], [f"t{index + 1}"], name=f"n{index}", **attributes))
    return make_model(nodes, {"t0": np.zeros(shape, np.float32)}, [f"t{len(steps)}"], constants)


def floats(*shape):
    return RANDOM.standard_normal(shape, np.float32)


REPAIRABLE = {
    "flatten": ([1, 16, 4, 4], ("Reshape", [1, 256])),
    "minus one": ([1, 50, 4], ("Reshape", [1, -1, 4])),
    "rows and back": ([1, 6, 4], ("Reshape", [6, 4]), ("MatMul", floats(4, 5)), ("Reshape", [1, 6, 5])),
    "time first": (
        [1, 6, 4],
        ("Transpose", {"perm": [1, 0, 2]}),
        ("Reshape", [6, 4]),
        ("MatMul", floats(4, 5)),
        ("Reshape", [6, 1, 5]),
        ("Transpose", {"perm": [1, 0, 2]}),
    ),
    "class token": ([1, 6, 4], ("Concat", floats(1, 1, 4), {"axis": 1})),
    "slice": ([1, 6, 4], ("Slice", [0, 1], [1, 4])),
    "resize": ([1, 2, 3, 3], ("Resize", None, None, [1, 2, 6, 6])),
    "batch of two": ([2, 3, 4], ("Add", np.tile(floats(1, 3, 4), (2, 1, 1))), ("Reshape", [2, -1])),
}


@pytest.mark.parametrize("size", ["4", "?"])
@pytest.mark.parametrize("case", REPAIRABLE)
def test_samples_give_their_single_results(case, size):
    shape, *steps = REPAIRABLE[case]
    model, x = chain(shape, *steps), floats(4, *shape[1:])
    singles = [run_onnx(model, [part])[0] for part in np.split(x, 4 // shape[0])]
    graph = convert(model, input_shape=str([size, *shape[1:]]).replace("'", ""))
    assert_computes(graph, [x], [np.concatenate(singles)])


class _Translator(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Transformer(16, 2, 1, 1, 16, batch_first=True)

    def forward(self, source, target):
        return self.net(source, target)


@pytest.mark.filterwarnings("ignore")
def test_transformer_whose_batch_is_merged_with_its_heads(tmp_path):
    model, inputs = _Translator().eval(), (torch_models.noise(3, 5, 16), torch_models.noise(3, 4, 16))
    path = torch_models.saved(tmp_path, torch_models.export(model, *(x[:1].clone() for x in inputs)))
    torch_models.assert_matches(mo.convert_model(path, batch=3), model, *inputs)


def test_gather_that_counts_through_the_old_batch():
    indices = np.stack(np.broadcast_arrays(0, np.arange(4)), -1).reshape(1, 1, 4, 2)
    x = floats(3, 4)
    assert_computes(convert(chain([1, 4], ("GatherND", indices)), batch=3), [x], [x[:, None]])


def test_batch_flag_follows_the_layout():
    model = chain([5, 1, 4], ("Reshape", [5, 1, 2, 2]))
    assert convert(model, batch=3, layout="tnc").outputs[0].shape == (5, 3, 2, 2)
    with pytest.raises(mo.Error, match="may be no batch"):
        convert(model, batch=3)


@pytest.mark.parametrize(
    ("shape", "steps", "message"),
    [
        ([1, 4], [("Gather", 0)], r"'n0' \(Gather\), with the constant 'c0_0'"),
        ([1, 4], [("Reshape", [4]), ("Softmax",)], "works across the samples"),
        ([1, 4], [("Concat", floats(1, 4), {"axis": 0})], "'c0_0'"),
        ([2, 4], [("Add", floats(2, 4)), ("Reshape", [2, 2, 2])], "'c0_0'"),
        ([1, 4], [("CumSum", 0)], "works across the samples"),
        ([1, 4], [("Trilu",)], "Trilu"),
        ([1, 4], [("Tile", [2, 1])], "works across the samples"),
        ([1, 4], [("Reshape", [-1]), ("Gather", [3, 2, 1, 0])], "works across the samples"),
        ([1, 3, 4], [("Transpose", {"perm": [1, 0, 2]}), ("Reshape", [3, 4])], "interleave"),
    ],
)
def test_what_mixes_samples_is_refused(shape, steps, message):
    with pytest.raises(mo.Error, match=message):
        convert(chain(shape, *steps), input_shape=[4, *shape[1:]])


def test_a_first_axis_that_is_no_batch_keeps_its_meaning():
    graph, x = convert(chain([5, 4], ("ReduceSum", [0])), input_shape=[7, 4]), floats(7, 4)
    assert_computes(graph, [x], [x.sum(0, keepdims=True)])


@pytest.mark.parametrize("framework", [True, False])
@pytest.mark.parametrize(("old", "new"), [(1, 3), (2, 3), (4, 1)])
def test_verify_runs_the_source_at_its_own_batch(old, new, framework, tmp_path, monkeypatch):
    """An op that wrongly claims to keep samples apart gives what the source would at the new batch."""
    monkeypatch.setattr(CumSum, "label_axes", lambda self, x, axis: Axes.across((), x))
    if not framework:
        monkeypatch.setattr(OnnxLoader, "runner", Loader.runner)
    for axis, code in ((1, 0), (0, 3 * (new > old))):
        onnx.save(chain([old, 4], ("CumSum", axis)), tmp_path / "model.onnx")
        flags = "--batch", new, "--layout", "nc", "--verify", "-o", tmp_path / "out"
        assert run_mo(tmp_path / "model.onnx", *flags).code == code


class _Twice(Op):
    standard = False

    def infer(self, x):
        return x


class _Expanded(_Twice):
    def expand(self, g, x):
        return g.Add(x, x)


class _Labelled(_Twice):
    def label_axes(self, x):
        return Axes.across((), x)


@pytest.mark.parametrize("op", [_Twice, _Expanded, _Labelled])
def test_a_plugins_op_is_judged_by_its_labels_or_its_expansion(op):
    translator = Dialect("onnx").translates("Neg")(lambda g, x: g.apply(op(), x))
    with pytest.raises(mo.Error, match="not known to keep the samples apart") if op is _Twice else nullcontext():
        assert convert(chain([1, 4], ("Neg",)), batch=3, extensions=[translator]).outputs[0].shape == (3, 4)
