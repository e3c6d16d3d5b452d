"""Writes small TFLite models, and checks their conversion against LiteRT."""

import numpy as np
from mo.extensions.formats.litert import litert_runner
from mo.extensions.formats.tflite import IDENTIFIER, LAST_SHORT_CODE, OPERATORS, OPTIONS_OF, SCHEMA

import mo
from tests.support.targets import assert_right_everywhere


class Net:
    """A model under construction. Its methods return tensors' indices. A NumPy array as an operand is a constant."""

    def __init__(self):
        self.tensors, self.operators, self.codes, self.buffers, self.feeds = [], [], [], [{}], {}

    def tensor(self, shape, dtype="float32", scale=None, zero=0, axis=0, **fields):
        scales = np.atleast_1d(scale)
        quantization = None if scale is None else {"scale": scales, "zero_point": [zero] * len(scales), "axis": axis}
        named = {"name": f"t{len(self.tensors)}", "shape": shape, "type": np.dtype(dtype).name}
        self.tensors.append(named | {"quantization": quantization} | fields)
        return len(self.tensors) - 1

    def input(self, array, **fields):
        self.feeds[index := self.tensor(array.shape, array.dtype, **fields)] = array
        return index

    def const(self, array, **fields):
        self.buffers.append({"data": array.tobytes()})
        return self.tensor(fields.pop("shape", array.shape), array.dtype, buffer=len(self.buffers) - 1, **fields)

    def op(self, name, inputs, *outputs, version=1, custom_options=None, **options):
        """An output is a tensor's index, or the shape of floats. Returns the first."""
        code = OPERATORS.index(name if name in OPERATORS else "CUSTOM")
        custom = None if name in OPERATORS else name
        self.codes.append(
            {"short_code": min(code, LAST_SHORT_CODE), "code": code, "version": version, "custom_code": custom}
        )
        results = [y if isinstance(y, int) else self.tensor(y) for y in outputs]
        self.operators.append(
            {
                "code_index": len(self.codes) - 1,
                "inputs": [x if isinstance(x, int) else self.const(x) for x in inputs],
                "outputs": results,
                "options": (OPTIONS_OF[name], options) if name in OPTIONS_OF else None,
                "custom_options": custom_options,
            }
        )
        return results[0]

    def serialize(self, signatures=()):
        """The last operator's results are the outputs."""
        ends = {"inputs": list(self.feeds), "outputs": self.operators[-1]["outputs"]}
        subgraph = {"tensors": self.tensors, "operators": self.operators} | ends
        model = {"version": 3, "operator_codes": self.codes, "buffers": self.buffers, "subgraphs": [subgraph]}
        return SCHEMA.write(model | {"signatures": signatures}, "Model", IDENTIFIER)

    def run(self, plain=False):
        feeds = {str(index): x for index, x in self.feeds.items()}
        return litert_runner(self.serialize(), list(feeds), plain=plain).run(feeds)

    def convert(self, **flags):
        return mo.convert_model(self.serialize(), **flags)

    def check(self, tolerance=1e-4):
        assert_right_everywhere(self.convert(), list(self.feeds.values()), self.run(), tolerance)


def words(*numbers):
    return np.array(numbers, np.int32)
