import logging
import tracemalloc

import numpy as np
import pytest
from PIL import Image

import mo
from tests.support.quantising import model, network, numbers

DATA = numbers(6, 3, 12, 12)


def quantised(data, source=None, **flags):
    return mo.to_bytes(mo.convert_model(source or network(), **flags), "onnx", quantize="int8", calibration=data)


def saved(path, save, *arrays, **named):
    save(path, *arrays, **named)
    return path


def filled(folder, suffix, save):
    for index, x in enumerate(DATA):
        save(folder / f"{index}{suffix}", x)
    return folder


FORMS = {
    "npz": lambda folder: saved(folder / "a.npz", np.savez, x=DATA),
    "compressed, unnamed, doubles": lambda folder: saved(folder / "a.npz", np.savez_compressed, DATA.astype(float)),
    "by columns": lambda folder: saved(folder / "a.npy", np.save, np.asfortranarray(DATA)),
    "with a batch axis": lambda folder: str(saved(folder / "a.npz", np.savez, x=DATA[:, None], labels=np.arange(6))),
    "folder of npy": lambda folder: filled(folder, ".npy", np.save),
    "folder of npz": lambda folder: filled(folder, ".npz", lambda path, x: np.savez(path, x=x[None])),
    "generator": lambda folder: ({"x": x[None]} for x in DATA),
    "list": lambda folder: list(DATA),
    "dict": lambda folder: {"x": DATA},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_file(tmp_path, form):
    assert quantised(FORMS[form](tmp_path)) == quantised(DATA)


def test_fixed_batch_takes_several_rows():
    assert quantised(DATA, batch=2) == quantised(DATA.reshape(3, 2, 3, 12, 12), batch=2)


def test_two_inputs_go_by_name_or_in_order():
    source = model("n (float[N,8] a, float[N,8] b) => (y) { s = Sub (a, b) y = MatMul (s, w) }", w=numbers(8, 4))
    a, b = numbers(4, 8), numbers(4, 8, seed=1) * 3
    assert quantised({"b": b, "a": a}, source) == quantised(zip(a, b), source)
    with pytest.raises(mo.Error, match="no array for 'b', only 'a'"):
        quantised({"a": a}, source)


@pytest.mark.parametrize("layout", [None, "x(nchw->nhwc)"])
def test_pictures_are_fed_through_the_preprocessing(tmp_path, layout, caplog):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 12, 12, 3), np.uint8)
    for index, picture in enumerate(pixels):
        Image.fromarray(picture).convert("RGBA").save(tmp_path / f"{index}.PNG", "png")
    (tmp_path / "._0.png").write_bytes(b"metadata")
    (tmp_path / "labels.txt").write_text("cat")
    with caplog.at_level(logging.WARNING):
        from_pictures = quantised(tmp_path, scale=255, layout=layout)
        assert not caplog.text
        quantised(tmp_path)
        assert "from 0 to 255" in caplog.text
    assert from_pictures == quantised(pixels if layout else pixels.transpose(0, 3, 1, 2), scale=255, layout=layout)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (DATA[..., :5], r"do not fit.*\[6, 3, 12, 5\] for 'x'"),
        (np.ones_like(DATA), "is constant"),
        (np.where(DATA > 3, np.nan, DATA), "not finite"),
        (DATA * 1e37, "node '.*' gives numbers that are not finite"),
        (DATA.astype(str), "not numbers"),
        (iter([]), "no samples"),
        ("missing.npz", "missing.npz"),
        (7, "must be a path"),
    ],
)
def test_bad_data_is_refused(data, message):
    with pytest.raises(mo.Error, match=message):
        quantised(data)


def test_pickles_and_damaged_files_are_refused(tmp_path):
    np.savez(pickled := tmp_path / "pickled.npz", x=DATA.astype(object))
    (cut := tmp_path / "cut.npy").write_bytes(saved(tmp_path / "a.npy", np.save, DATA).read_bytes()[:-9])
    for path in (pickled, cut):
        with pytest.raises(mo.Error, match=path.name):
            quantised(path)


def test_memory_does_not_grow_with_the_samples(tmp_path):
    def peak(count):
        path = saved(tmp_path / f"{count}.npz", np.savez, x=numbers(count, 4096))
        source = model("n (float[N,4096] x) => (y) { y = MatMul (x, w) }", w=numbers(4096, 4))
        tracemalloc.start()
        quantised(path, source)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(50) * 1.2 > peak(1000)


def test_progress_counts_the_samples():
    steps = []
    mo.to_bytes(mo.convert_model(network()), "ir", quantize="int8", calibration=DATA, progress=steps.append)
    assert "Calibrating on sample 6" in steps
