"""The base class of formats that keep the network in one file and its weights in another."""

from pathlib import Path
from typing import ClassVar, NamedTuple

from mo.front.loader import Loader
from mo.graph.graph import Graph
from mo.options.options import Options
from mo.utils.error import Error, UsageError
from mo.utils.text import listing


class NetworkFile(NamedTuple):
    """What messages call it, its suffixes, and the loader's flag that names it."""

    title: str
    suffixes: tuple[str, ...]
    flag: str


class TwoFileLoader(Loader):
    """Either file may be named, and the other is found beside it. The network alone can be analyzed."""

    network_file: ClassVar[NetworkFile]
    # What messages call the other file, and its suffix.
    weights_title: ClassVar[str]
    weights_suffix: ClassVar[str]

    @classmethod
    def claims(cls, options: Options) -> bool:
        if options.input_model is None:
            return getattr(options, cls.network_file.flag) is not None
        return super().claims(options)

    def load(self) -> Graph:
        network, weights = self._files()
        self.context.source.files += filter(None, (weights, network))
        self.context.source.lacks_weights = weights is None
        return self.read(network, weights)

    def read(self, network: Path, weights: Path | None) -> Graph:
        raise NotImplementedError

    def named_file(self, model: Path) -> Path:
        """The network or the weights that `--input_model` stands for, if it may also name a folder."""
        return model

    def network_beside(self, weights: Path) -> Path:
        return weights.with_suffix(self.network_file.suffixes[0])

    def weights_beside(self, network: Path) -> Path | None:
        weights = network.with_suffix(self.weights_suffix)
        return weights if weights.is_file() else None

    def check_convertible(self, graph: Graph) -> None:
        source, (title, _, flag) = self.context.source, self.network_file
        if source.lacks_weights:
            raise Error(
                f"{source.files[0]} holds no weights, and no {self.weights_title} of its name lies beside it. "
                f"Give the weights with --input_model and the {title} with --{flag}. --analyze works without them."
            )

    def _files(self) -> tuple[Path, Path | None]:
        title, suffixes, flag = self.network_file
        model, network = self.context.options.input_model, getattr(self.context.options, flag)
        if not isinstance(model, Path | None):
            raise Error(f"{self.title} models must be given as a path.")
        model = model and self.named_file(model)
        if model is None or model.suffix.lower() in suffixes:
            if model and network and model != network:
                raise UsageError(f"Two {title} files are given. With --{flag}, --input_model names the weights.")
            return model or network, self.weights_beside(model or network)
        if network is None and not (network := self.network_beside(model)).is_file():
            raise Error(f"{model} needs its {title}, but {network} does not exist. Name it with --{flag}.")
        return network, model


def require_shapes(graph: Graph) -> None:
    """Refuses a model whose files say nothing of an input's shape, and shows the flag to add."""
    if not (missing := [value.name for value in graph.inputs if value.type.dims is None]):
        return
    shaped = ",".join(f"{name}[1,3,224,224]" for name in missing)
    flag = "--input_shape '[1,3,224,224]'" if len(graph.inputs) == 1 else f"--input '{shaped}'"
    raise Error(
        f"The model does not give the shape of {listing(missing)}. Add {flag}, with its real sizes (? if dynamic)."
    )
