"""Reads MXNet models."""

import re
from pathlib import Path

from mo.front.loader import Loader
from mo.graph.graph import Graph
from mo.graph.structure import SourceOp
from mo.options.flag import Flag, path
from mo.options.options import Options
from mo.utils.error import Error, UsageError
from mo.utils.text import listing

from ..completeness import require_shapes

_SYMBOL_SUFFIX = "-symbol.json"


class MxnetLoader(Loader):
    """Sets `metadata["lacks_weights"]` for a symbol that needs weights and has no .params file."""

    framework = "mxnet"
    title = "MXNet"
    suffixes = (".params", _SYMBOL_SUFFIX)
    flags = (Flag("input_symbol", "the symbol file (default: the one beside the weights)", path, None, "FILE"),)

    @classmethod
    def claims(cls, options: Options) -> bool:
        if options.input_model is None:
            return options.input_symbol is not None
        return isinstance(options.input_model, Path) and options.input_model.name.lower().endswith(cls.suffixes)

    def load(self) -> Graph:
        from .params import read_params
        from .symbol import SymbolReader

        symbol, self._params = self._files()
        self.context.source_files += filter(None, (self._params, symbol))
        reader = SymbolReader(self.context, symbol, read_params(self._params) if self._params else {})
        graph = reader.read()
        self._missing = reader.missing
        self.context.metadata["lacks_weights"] = bool(reader.missing) and self._params is None
        return graph

    def check_convertible(self, graph: Graph) -> None:
        if self.context.metadata["lacks_weights"]:
            raise Error(
                f"{self.context.source_files[0]} holds no weights, and no .params file of its name lies beside it. "
                "Give the weights with --input_model and the symbol with --input_symbol. --analyze works without them."
            )
        for id, weight in self._missing.items():
            if (node := graph.operations.get(id)) and isinstance(node.op, SourceOp):
                raise Error(
                    f"Node '{id}' ({node.kind}) needs the weight '{weight}', which {self._params} lacks. "
                    "Do the weights belong to this symbol?"
                )
        require_shapes(graph)

    def _files(self) -> tuple[Path, Path | None]:
        """The symbol, and the weights if there are any. `net-symbol.json` goes with `net-0000.params`."""
        model, symbol = self.context.options.input_model, self.context.options.input_symbol
        if not isinstance(model, Path | None):
            raise Error("An MXNet model must be given as a path.")
        if model is None or model.suffix.lower() == ".json":
            if model and symbol and model != symbol:
                raise UsageError("Two symbol files are given. With --input_symbol, --input_model names the weights.")
            return model or symbol, _checkpoint_beside(model or symbol)
        if symbol is None and not (symbol := model.with_name(_prefix(model) + _SYMBOL_SUFFIX)).is_file():
            raise Error(f"{model} needs its symbol, but {symbol} does not exist. Name it with --input_symbol.")
        return symbol, model


def _prefix(params: Path) -> str:
    return re.sub(r"-\d+$", "", params.stem)


def _checkpoint_beside(symbol: Path) -> Path | None:
    found = sorted(file for file in symbol.parent.glob("*.params") if _prefix(file) + _SYMBOL_SUFFIX == symbol.name)
    if len(found) > 1:
        names = listing(file.name for file in found)
        raise Error(f"{symbol} has several checkpoints: {names}. Name one with --input_model.")
    return found[0] if found else None
