import numpy as np
import pytest

import mo
from mo import testing
from tests.support import decoders
from tests.support.arrays import noise
from tests.support.command import run_mo
from tests.support.onnx_models import convert
from tests.support.onnx_text import parse, written
from tests.support.runtimes import assert_close, openvino_core, openvino_kernels, run_onnx

CACHES = "past_keys=y1,past_values=y2"
SUMS = """m (float[n, 2] x, float[n, 2] state_0_in, float[n, 2] state_1_in)
    => (float[n, 2] y, float[n, 2] state_0_out, float[n, 2] state_1_out) {
        state_0_out = Add(x, state_0_in)
        state_1_out = Add(state_0_out, state_1_in)
        y = Neg(state_1_out)
    }"""


def request_for(graph, folder):
    path, _ = mo.save_model(graph, folder / "model.xml", compress_to_fp16=False)
    return openvino_core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"}).create_infer_request()


def saved(model, folder):
    (path := folder / "source.onnx").write_bytes(model.SerializeToString())
    return path


@pytest.fixture(scope="module")
def decoder():
    return written(testing.build(decoders.decoder, **decoders.input_types(with_cache=True)))


def test_cache_grows_and_is_reordered(decoder, tmp_path):
    request = request_for(convert(decoder, stateful=CACHES), tmp_path)
    assert [x.any_name for x in request.model_inputs] == ["x", "positions", "beam_idx"]
    assert len(request.model_outputs) == 1
    past = np.zeros((2, 2, decoders.SHARED_HEADS, 0, decoders.SIZE), np.float32)
    for seen, steps, beams in (0, 3, [0, 1]), (3, 1, [1, 0]), (4, 2, [1, 1]):
        x, positions = decoders.tokens(2, steps)
        want, *past = run_onnx(decoder, [x, positions + seen, *(each[beams] for each in past)])
        assert_close([request.infer([x, positions + seen, np.int32(beams)])[0]], [want])


def test_runtime_joins_the_cache_with_its_attention(decoder):
    assert any("--trust_dim_names" in note for note in convert(decoder).context.journal.notes)
    kernels = openvino_kernels(convert(decoder, stateful=CACHES, trust_dim_names=True))
    assert (kernels["ScaledDotProductAttention"], kernels["MemoryInput"], kernels["RoPE"]) == (1, 2, 2)


@pytest.mark.parametrize(
    "flags",
    [
        {"stateful": "state_*_in=state_*_out"},
        {"stateful": {"state_0_in": "state_0_out", "state_1_in": "state_1_out"}},
        {"transform": "MakeStateful[param_res_names={'state_0_in':'state_0_out', 'state_1_in':'state_1_out'}]"},
    ],
)
def test_state_of_a_fixed_size_starts_at_zero(flags, tmp_path):
    request, x = request_for(convert(parse(SUMS), **flags), tmp_path), noise(3, 2)
    assert [each.any_name for each in request.model_inputs] == ["x"]
    assert_close([request.infer([x])[0] for _ in range(3)], [-x, -3 * x, -6 * x])
    request.reset_state()
    assert_close([request.infer([x[:2]])[0]], [-x[:2]])


@pytest.mark.parametrize("batch", [1, "batch"])
def test_recurrent_layer_streams(batch, tmp_path):
    def model(g, x, h, c):
        return g.LSTM(x, noise(1, 12, 4), noise(1, 12, 3), None, None, h, c)

    source = written(testing.build(model, x=["steps", batch, 4], h=[1, batch, 3], c=[1, batch, 3]))
    assert "--stateful h=y1,c=y2" in run_mo(saved(source, tmp_path), "--analyze").out
    request, x = request_for(convert(source, stateful="h=y1,c=y2"), tmp_path), noise(6, 1 if batch == 1 else 2, 4)
    whole = run_onnx(source, [x, *np.zeros((2, 1, x.shape[1], 3), np.float32)])[0]
    assert_close([np.concatenate([request.infer([part])[0] for part in np.split(x, [1, 4])])], [whole])


def test_analysis_suggests_a_flag_that_verifies(decoder, tmp_path):
    for model, flag in (decoder, CACHES), (parse(SUMS), "state_*_in=state_*_out"):
        path = saved(model, tmp_path)
        assert flag in run_mo(path, "--analyze").out
        outcome = run_mo(path, "--stateful", flag, "--verify", "--output_dir", tmp_path)
        assert outcome.code == 0, outcome.err


@pytest.mark.parametrize("target", ["onnx", "ncnn", "tflite"])
def test_other_targets_refuse(target, tmp_path):
    source = saved(parse(SUMS), tmp_path)
    outcome = run_mo(source, "--stateful", "state_*_in=state_*_out", "--output_format", target, "-o", tmp_path / "out")
    assert outcome.code
    assert "--stateful" in outcome.err


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("state_0_in", "input=output"),
        ("state_*_in=y", "the same number of"),
        ("stat_0_in=y", "which is no input.*state_0_in"),
        ("state_*_in=new_*", "'new_0', which is no output"),
        ("state_0_in=y,state_1_in=y", "'y' twice"),
        ("x=y,state_*_in=state_*_out", "without an output"),
    ],
)
def test_bad_pairs(flag, message):
    with pytest.raises(mo.Error, match=message):
        convert(parse(SUMS), stateful=flag)


def test_output_that_does_not_fit_its_input(decoder):
    with pytest.raises(mo.Error, match="cannot be fed to the input 'past_keys'"):
        convert(decoder, stateful="past_keys=y0")
