"""Runs an IR on OpenVINO's CPU plugin."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from mo.plugin import BEAM_INDICES, Array, Runner, State, import_runtime

from .states import variable_of


def openvino_runner(path: Path, output_names: Sequence[str], states: Sequence[State], first: State | None) -> Runner:
    """A state is set before each run and read after it, as if it were still an input and an output.

    The cache `first` has as many samples as there are beam indices.
    """
    openvino = import_runtime("openvino")
    model = openvino.Core().compile_model(str(path), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    request = model.create_infer_request()

    def run(given: Mapping[str, Array]) -> list[Array]:
        feeds, variables = dict(given), {variable.name: variable for variable in request.query_state()}
        if first and first.batch_axis is not None:
            feeds[BEAM_INDICES] = np.arange(feeds[first.input].shape[first.batch_axis], dtype=np.int32)
        for state in states:
            variables[variable_of(state)].state = openvino.Tensor(feeds.pop(state.input))
        results = iter(request.infer(feeds).to_tuple())
        kept = {state.output: np.array(variables[variable_of(state)].state.data) for state in states}
        return [kept[name] if name in kept else next(results) for name in output_names]

    return Runner(f"OpenVINO {openvino.__version__.partition('-')[0]}", run)
