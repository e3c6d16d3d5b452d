import collections
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import torch
from mo.extensions.load.torch import archive
from mo.extensions.load.torch.sizes import parse_size
from torch import nn

import mo
from mo.plugin import Dialect
from mo.testing import evaluate, op_types
from tests.support.command import run_mo
from tests.support.torch_models import Function, assert_matches, check, export, noise, saved

WEIGHTS = "data/weights/model_weights_config.json"


def network():
    torch.manual_seed(0)
    stem = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True))
    layers = {"stem": stem, "flat": nn.Flatten(), "head": nn.Linear(16, 2)}
    return nn.Sequential(collections.OrderedDict(layers)).eval()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("archive"), export(network(), noise(1, 3, 4, 4)))


def repacked(path, folder, change=None, compression=zipfile.ZIP_STORED):
    """A copy whose members, by their names within the root folder, went through `change`."""
    with zipfile.ZipFile(path) as old:
        members = {name.partition("/")[2]: old.read(name) for name in old.namelist()}
    (change or len)(members)
    with zipfile.ZipFile(folder / "other.pt2", "w", compression) as new:
        for name, data in members.items():
            new.writestr(f"root/{name}", data)
    return folder / "other.pt2"


def replacing(member, old, new):
    def change(members):
        assert old in members[member]
        members[member] = members[member].replace(old, new)

    return change


def test_converting_never_imports_torch_or_unpickles(path, tmp_path):
    code = (
        "import pickle, sys; from mo.cli.main import main; pickle.Unpickler = pickle.load = pickle.loads = None;"
        "assert main(sys.argv[1:]) == main([*sys.argv[1:], '--analyze']) == 0; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, path, "-o", tmp_path], check=True, capture_output=True)
    assert (tmp_path / "model.xml").exists()


def test_weights_that_share_a_storage():
    class Shared(nn.Module):
        def __init__(self):
            super().__init__()
            pool = noise(6, 4)
            self.first, self.second = nn.Linear(4, 4, bias=False), nn.Linear(4, 4, bias=False)
            self.second.weight = self.first.weight
            self.turned, self.part = nn.Parameter(pool.T[:, 2:]), nn.Parameter(pool[1::2, 1])
            self.register_buffer("repeated", pool[5, 3:].expand(4), persistent=False)
            self.narrow, self.empty = nn.Parameter(noise(4).bfloat16()), torch.zeros(0, 4)

        def forward(self, x):
            y = self.second(self.first(x).tanh()) @ self.turned * self.repeated + self.narrow
            return torch.cat([y, self.empty]), y[:, :3] * self.part

    check(Shared(), noise(2, 4))


def test_names_of_inputs_and_outputs(tmp_path):
    class Named(nn.Module):
        def forward(self, Image, past, gain):
            return {"add": Image * gain, "nothing": None, "states": [past[0] + 1, {"key": past[1]}]}

    program = torch.export.export(Named(), (noise(2), [noise(3), noise(4)], 3))
    graph = mo.convert_model(saved(tmp_path, program))
    assert [x.name for x in graph.inputs] == ["image", "past_0", "past_1"]
    assert graph.output_names == ["add", "states_0", "states_1_key"]
    assert check(lambda x: (x + 1, None, {"a": x * 2}), noise(2)).output_names == ["output0", "output1"]


def test_equal_symbols_are_equal_dims(tmp_path):
    size = torch.export.Dim("size", max=50)
    shapes = (({0: size}, {0: size}, {0: 2 * size + 1}),)
    model = Function(lambda a, b, c: torch.cat([a + b, c]))
    program = torch.export.export(model, (noise(3), noise(3, seed=1), noise(7)), dynamic_shapes=shapes)
    graph = mo.convert_model(saved(tmp_path, program))
    a, b, c = (x.shape[0] for x in graph.inputs)
    assert (b, c, graph.outputs[0].shape[0]) == (a, 2 * a + 1, 3 * a + 1)
    assert_matches(graph, model, noise(1), noise(1, seed=1), noise(3))
    assert run_mo(tmp_path / "model.pt2", "-o", tmp_path, "--verify").code == 0
    assert (
        "was not exported for float32[60]"
        in run_mo(tmp_path / "model.pt2", "-o", tmp_path, "--input_shape", "[60],[60],[121]").err
    )


def test_sizes_are_parsed_and_never_run(tmp_path):
    assert parse_size("Add(FloorDiv(Pow(Symbol('s', integer=True), Integer(2)), Integer(4)), Integer(-1))", len) == -1
    with pytest.raises(mo.Error, match="no expression"):
        parse_size(f"open({str(tmp_path / 'made')!r}, 'w').close()", len)
    assert not (tmp_path / "made").exists()


def test_cuts_by_module_path_and_costs_by_module(path):
    body, head = mo.convert_model(path, output="stem"), mo.convert_model(path, input="stem")
    assert (body.output_names, head.inputs[0].name, op_types(body)) == (["stem"], "stem", ["Conv", "Relu"])
    assert_matches(body, network().stem, noise(1, 3, 4, 4))
    assert_matches(head, network()[1:], noise(1, 4, 2, 2))
    layers = {layer["name"]: layer["macs"] for layer in mo.analyze(path)["cost"]["layers"]}
    assert (layers["stem.0/conv2d"], layers["head/linear"]) == (16 * 27, 32)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--batch", "3"],
        ["--input", "stem.1"],
        ["--output", "stem.1"],
        ["--mean_values", "[1,2,3]", "--layout", "nchw->nhwc"],
    ],
)
def test_verify_runs_pytorch_and_says_that_it_trusts_the_file(path, flags, tmp_path):
    code, out, err = run_mo(path, "-o", tmp_path, "--verify", *flags)
    assert (code, "PyTorch 2." in out, "trusts it" in out) == (0, True, True), out + err


def test_verify_needs_no_class_of_the_results(tmp_path):
    source = saved(tmp_path, export(lambda x: {"logits": x + 1}, noise(2)))
    renamed = repacked(
        source,
        tmp_path,
        replacing("models/model.json", b'[1, {\\"type\\": \\"builtins.dict', b'[1, {\\"type\\": \\"elsewhere.Output'),
    )
    code, out, err = run_mo(renamed, "-o", tmp_path, "--verify")
    assert (code, "logits" in out, "PyTorch 2." in out) == (0, True, True), out + err


@torch.library.custom_op("archives::snake", mutates_args=[])
def snake(x: torch.Tensor, shift: torch.Tensor | None = None, alpha: float = 1.0) -> torch.Tensor:
    return (x * alpha).sin() + (0 if shift is None else shift)


snake.register_fake(lambda x, shift=None, alpha=1.0: torch.empty_like(x))


def test_plugin_for_a_custom_op(tmp_path):
    @Dialect("torch").translates("archives.snake")
    def translate(g, x, shift=None, *, alpha=1.0):
        return g.Add(g.Sin(g.Mul(x, alpha)), shift or 0)

    def model(x):
        return snake(x), snake(x, x), snake(x, alpha=2.0)

    graph = mo.convert_model(saved(tmp_path, export(model, noise(3))), extensions=[translate])
    assert_matches(graph, model, noise(3))


def test_a_compressed_copy_converts_within_the_limit(path, tmp_path, monkeypatch):
    packed, x = repacked(path, tmp_path, compression=zipfile.ZIP_DEFLATED), noise(1, 3, 4, 4).numpy()
    np.testing.assert_array_equal(evaluate(mo.convert_model(packed), x), evaluate(mo.convert_model(path), x))
    for limit, cause in ("MOST_INFLATED_BYTES", "compressed members exceed"), ("MOST_MEMBERS", "more than 5 members"):
        monkeypatch.setattr(archive, limit, 5)
        with pytest.raises(mo.Error, match=cause):
            mo.convert_model(packed)


def with_meta(**changes):
    def change(members):
        config = json.loads(members[WEIGHTS])
        for key, numbers in changes.items():
            config["config"]["head.bias"]["tensor_meta"][key] = [{"as_int": number} for number in numbers]
        members[WEIGHTS] = json.dumps(config)

    return change


DAMAGES = {
    "torch.export.load": lambda members: members.update({"data/weights/model.pt": b""}),
    "before PyTorch 2.9": lambda members: members.update({"serialized_exported_program.json": b""}),
    "is pickled": replacing(WEIGHTS, b'"use_pickle": false', b'"use_pickle": true'),
    "holds no models/model.json": lambda members: members.pop("models/model.json"),
    "lacks the member data/weights/weight_0": lambda members: members.pop("data/weights/weight_0"),
    "fake or meta tensors": lambda members: members.update({"data/weights/weight_0": b""}),
    "needs 12 bytes, but 8 are stored": with_meta(sizes=[3]),
    "strides are damaged": with_meta(strides=[-1]),
    "repeats its elements": with_meta(sizes=[2**40], strides=[0]),
    "little-endian": replacing("byteorder", b"little", b"big"),
    "has schema 9": replacing("models/model.json", b'"major": 8', b'"major": 9'),
    "model.json is damaged": replacing("models/model.json", b"{", b"["),
}


@pytest.mark.parametrize("cause", DAMAGES)
def test_an_unfit_archive_is_refused(path, cause, tmp_path):
    code, _, err = run_mo(repacked(path, tmp_path, DAMAGES[cause]), "-o", tmp_path)
    assert (code, cause in err) == (1, True), err


OTHER_FILES = {
    "checkpoint: a pickle": ("w.pth", lambda path: torch.save(network().state_dict(), path)),
    "perhaps a PyTorch checkpoint": ("w.pt", lambda path: torch.save({}, path, _use_new_zipfile_serialization=False)),
    "TorchScript": ("w.pt", lambda path: torch.jit.trace(network(), noise(1, 3, 4, 4)).save(path)),
    "safetensors": ("w.safetensors", lambda path: path.write_bytes(b"\x40" + bytes(7) + b'{"w":{"dtype":"F32"}}')),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("what", OTHER_FILES)
def test_other_files_get_the_python_that_makes_an_archive(what, tmp_path):
    name, write = OTHER_FILES[what]
    write(tmp_path / name)
    code, _, err = run_mo(tmp_path / name, "-o", tmp_path)
    assert (code, what in err, "torch.export.save(torch.export.export(" in err) == (1, True, True), err


def test_ir_holds_a_matrix_as_the_archive_stores_it(tmp_path):
    torch.manual_seed(0)
    layer, x = nn.Linear(48, 40), noise(2, 3, 48)
    graph = mo.convert_model(saved(tmp_path, export(layer, x)))
    _, weights = mo.save_model(graph, tmp_path / "model.xml", compress_to_fp16=False)
    assert layer.weight.detach().numpy().tobytes() in weights.read_bytes()
    assert_matches(graph, layer, x)
