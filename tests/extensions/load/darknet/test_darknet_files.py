import pytest

import mo
from tests.support.darknet_models import write_darknet

CFG = "[net] channels=2 height=4 width=4 [convolutional] filters=3 size=1 activation=leaky [connected] output=2"
COUNT = 3 * (1 + 2) + 2 * (1 + 48)


def converted(path, **flags):
    return mo.to_bytes(mo.convert_model(path, **flags), "ir")


def test_either_file_names_the_model(tmp_path):
    weights = write_darknet(tmp_path, CFG, COUNT)
    graph = mo.convert_model(weights)
    assert ([x.name for x in graph.inputs], graph.output_names) == (["input"], ["output"])
    assert converted(weights) == converted(weights.with_suffix(".cfg"))


def test_old_header_is_shorter(tmp_path):
    assert converted(write_darknet(tmp_path, CFG, COUNT, minor=1)) == converted(write_darknet(tmp_path, CFG, COUNT))


SPELLINGS = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blanks": lambda text: text.replace("=", " =\t").replace("\n", " \n\n  "),
    "comments": lambda text: "# a net\n" + text.replace("filters=3", ";filters=9\nfilters=3 # three"),
    "first key wins": lambda text: text.replace("size=1", "size=1\nsize=3"),
    "short names": lambda text: text.replace("convolutional", "conv").replace("[net]", "[network]\nbatch=64"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_cfg_as_people_save_it(tmp_path, spelling):
    weights = write_darknet(tmp_path, CFG, COUNT)
    clean, cfg = converted(weights), weights.with_suffix(".cfg")
    cfg.write_bytes(SPELLINGS[spelling](cfg.read_text()).encode())
    assert converted(weights) == clean


@pytest.mark.parametrize(
    ("count", "message"),
    [(5, "ends within layer 'convolutional_0'"), (COUNT + 1, "4 bytes left over after layer 'connected_1'")],
)
def test_weights_must_be_used_up_exactly(tmp_path, count, message):
    with pytest.raises(mo.Error, match=message):
        mo.convert_model(write_darknet(tmp_path, CFG, count))


def test_cfg_alone_is_analyzed(tmp_path):
    write_darknet(tmp_path, CFG, COUNT).unlink()
    assert mo.analyze(tmp_path / "net.cfg")["ops"] == {"connected": 1, "convolutional": 1}


def test_reference_to_no_layer_is_refused(tmp_path):
    with pytest.raises(mo.Error, match="reference -4 names no layer"):
        mo.convert_model(write_darknet(tmp_path, f"{CFG} [route] layers=-4", COUNT))
