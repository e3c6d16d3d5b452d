"""Runs a source on Paddle Inference, for `--verify`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from mo.plugin import Array, Error, Rejection, Runner, Unsupported, import_runtime


def paddle_runner(program: Path, weights: Path | None, outputs: Sequence[str]) -> Runner:
    """Paddle's plain kernels run the program as it is written."""
    os.environ["GLOG_minloglevel"] = "2"  # noqa: SIM112
    paddle = import_runtime("paddle")
    with _attempt(Unsupported):
        config = paddle.inference.Config(str(program), str(weights or ""))
        config.disable_gpu()
        config.disable_mkldnn()
        config.switch_ir_optim(False)
        predictor = paddle.inference.create_predictor(config)

    def run(feeds: Mapping[str, Array]) -> list[Array]:
        with _attempt(Rejection):
            for name, array in feeds.items():
                predictor.get_input_handle(name).copy_from_cpu(np.array(array, order="C"))
            predictor.run()
            return [predictor.get_output_handle(name).copy_to_cpu() for name in outputs]

    return Runner(f"Paddle Inference {paddle.__version__}", run)


@contextmanager
def _attempt(failure: type[Error]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        summary = str(error).rpartition("Error Message Summary:")[2].strip("-\n ")
        raise failure(f"Paddle cannot run it: {' '.join(summary.split())[:200]}") from error
