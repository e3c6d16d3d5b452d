import numpy as np
import onnx
import pytest
from mo.extensions.formats.protobuf import MappedMessage

import mo

NUMBERS = np.arange(5000, dtype=np.float32)
PAYLOADS = {"onnx.TensorProto.raw_data", "onnx.TensorProto.float_data"}


def parse(data, folder):
    (folder / "file").write_bytes(data)
    return MappedMessage(folder / "file", onnx.GraphProto, PAYLOADS, "a graph")


@pytest.mark.parametrize(
    ("field", "content"), [("raw_data", NUMBERS.tobytes()), ("float_data", NUMBERS)], ids=["raw", "packed"]
)
def test_a_payload_stays_in_the_file_and_can_be_put_back(field, content, tmp_path):
    graph = onnx.GraphProto(name="g", initializer=[onnx.TensorProto(name="w", **{field: content})])
    file = parse(graph.SerializeToString(), tmp_path)
    assert file.message.ByteSize() < 100
    np.testing.assert_array_equal(file.payload(file.message.initializer[0], field, np.float32).read(), NUMBERS)
    assert file.restored(file.message) == graph


def test_a_file_cut_short(tmp_path):
    data = onnx.GraphProto(initializer=[onnx.TensorProto(raw_data=NUMBERS.tobytes())]).SerializeToString()
    with pytest.raises(mo.Error, match="cut short"):
        parse(data[:-1], tmp_path)
