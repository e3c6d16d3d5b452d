"""Reads MXNet models."""

import re
from pathlib import Path

from mo.plugin import Error, Flag, Graph, NetworkFile, Signature, SourceOp, TwoFileLoader, path, require_shapes
from mo.toolkit import listing

_SYMBOL_SUFFIX = "-symbol.json"


class MxnetLoader(TwoFileLoader):
    framework = "mxnet"
    title = "MXNet"
    suffixes = (".params", _SYMBOL_SUFFIX)
    network_file = NetworkFile("symbol", (".json",), "input_symbol")
    weights_title, weights_suffix = ".params file", ".params"
    signatures = (Signature(rb"\x12\x01\0\0\0\0\0\0", "an MXNet parameter file", (".params",)),)
    flags = (Flag("input_symbol", "the symbol file (default: the one beside the weights)", path, None, "FILE"),)

    def read(self, network: Path, weights: Path | None) -> Graph:
        from .params import read_params
        from .symbol import SymbolReader

        reader = SymbolReader(self.context, network, read_params(weights) if weights else {})
        graph = reader.read()
        self._params, self._missing = weights, reader.missing
        self.context.source.lacks_weights &= bool(reader.missing)
        return graph

    def network_beside(self, weights: Path) -> Path:
        """`net-symbol.json` goes with `net-0000.params`."""
        return weights.with_name(re.sub(r"-\d+$", "", weights.stem) + _SYMBOL_SUFFIX)

    def weights_beside(self, network: Path) -> Path | None:
        found = sorted(file for file in network.parent.glob("*.params") if self.network_beside(file) == network)
        if len(found) > 1:
            names = listing(file.name for file in found)
            raise Error(f"{network} has several checkpoints: {names}. Name one with --input_model.")
        return found[0] if found else None

    def check_convertible(self, graph: Graph) -> None:
        super().check_convertible(graph)
        for id, weight in self._missing.items():
            if (node := graph.operations.get(id)) and isinstance(node.op, SourceOp):
                raise Error(
                    f"Node '{id}' ({node.kind}) needs the weight '{weight}', which {self._params} lacks. "
                    "Do the weights belong to this symbol?"
                )
        require_shapes(graph)
