"""Reads Paddle's inference models."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mo.plugin import (
    Error,
    Flag,
    Graph,
    NetworkFile,
    Options,
    Runner,
    Signature,
    TensorType,
    TwoFileLoader,
    Unsupported,
    isolated,
    path,
)
from mo.toolkit import listing

_CHECKPOINT_SUFFIXES = (".pdparams", ".pdopt")
_EXPORT = 'paddle.jit.save(model, "inference", input_spec=[paddle.static.InputSpec([None, 3, 224, 224])])'


class PaddleLoader(TwoFileLoader):
    framework = "paddle"
    title = "Paddle"
    suffixes = (".pdmodel", ".pdiparams")
    network_file = NetworkFile("program", (".json", ".pdmodel"), "input_program")
    weights_title, weights_suffix = ".pdiparams file", ".pdiparams"
    signatures = (Signature(rb'\{"base_code":', "a Paddle program", (".json",)),)
    absorbed_ops = ("data", "feed", "fetch", "builtin.combine", "builtin.split", "builtin.slice", "cf.yield")
    flags = (
        Flag(
            "input_program",
            "the .json or .pdmodel (default: the one beside the weights)",
            path,
            None,
            "FILE",
            precedence=2,
        ),
    )

    @classmethod
    def claims(cls, options: Options) -> bool:
        model = options.input_model
        if not isinstance(model, Path) or super().claims(options):
            return super().claims(options)
        if model.is_dir():
            return bool(_programs_in(model))
        return bool(options.input_program) or model.suffix.lower() in _CHECKPOINT_SUFFIXES or _is_json_program(model)

    def named_file(self, model: Path) -> Path:
        if model.suffix.lower() in _CHECKPOINT_SUFFIXES:
            raise Error(
                f"{model} is a training checkpoint: a pickle without a graph. Load it into its model, and export that "
                f"with its toolkit's export_model.py, or with {_EXPORT}. Then convert the inference model."
            )
        if not model.is_dir():
            return model
        programs = _programs_in(model)
        if len({program.stem for program in programs}) != 1:
            found = f"several models: {listing(x.name for x in programs)}" if programs else "no Paddle program"
            raise Error(f"{model} holds {found}. Name the file to convert.")
        return programs[0]

    def network_beside(self, weights: Path) -> Path:
        programs = [weights.with_suffix(suffix) for suffix in self.network_file.suffixes]
        return next(filter(Path.is_file, programs), programs[0])

    def read(self, network: Path, weights: Path | None) -> Graph:
        from .graphs import build_graph
        from .json_form import read_json
        from .protobuf_form import read_protobuf
        from .weights import read_weights, stand_ins

        program = read_json(network) if network.suffix.lower() == ".json" else read_protobuf(network)
        if not program.outputs:
            raise Error(f"{network} fetches no outputs, so it is no inference model. Export one with {_EXPORT}.")
        weights = weights if program.weights else None
        self.context.source.lacks_weights &= bool(program.weights)
        self._paths = network.absolute(), weights and weights.absolute()
        self._inputs, self._outputs = set(program.inputs), set(program.outputs)
        stored = read_weights(weights, program.weights) if weights else stand_ins(program.weights)
        return build_graph(self.context, program, stored)

    def runner(self, inputs: Mapping[str, TensorType], outputs: Sequence[str]) -> Runner:
        from .running import paddle_runner

        if set(inputs) != self._inputs or not self._outputs.issuperset(outputs):
            raise Unsupported("Paddle runs a model only from its own inputs to its own outputs")
        return isolated(self.context.options, paddle_runner, *self._paths, outputs)


def _is_json_program(file: Path) -> bool:
    """Other formats end in .json too."""
    if file.suffix.lower() != ".json" or not file.is_file():
        return False
    with file.open("rb") as stream:
        return b'"base_code"' in stream.read(512) or file.with_suffix(".pdiparams").is_file()


def _programs_in(folder: Path) -> list[Path]:
    """Of a model that is there in both forms, the JSON comes first."""
    return [*filter(_is_json_program, sorted(folder.glob("*.json"))), *sorted(folder.glob("*.pdmodel"))]
