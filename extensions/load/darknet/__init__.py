"""Reads Darknet models."""

from collections.abc import Sequence
from pathlib import Path

from mo.plugin import Flag, Graph, NetworkFile, Signature, TwoFileLoader, path

# They only measure a loss.
LOSSES = ("contrastive", "cost")


class DarknetLoader(TwoFileLoader):
    framework = "darknet"
    title = "Darknet"
    suffixes = (".weights", ".cfg")
    network_file = NetworkFile(".cfg file", (".cfg",), "input_cfg")
    weights_title, weights_suffix = ".weights file", ".weights"
    signatures = (Signature(rb"\0\0\0\0[\x01\x02]\0\0\0[\0-\x05]\0\0\0", "a Darknet weights file", (".weights",)),)
    absorbed_ops = LOSSES
    flags = (
        Flag("input_cfg", "the .cfg file (default: the one beside the weights)", path, None, "FILE", precedence=2),
    )

    def read(self, network: Path, weights: Path | None) -> Graph:
        from .net import read_net

        return read_net(self.context, network, weights)

    def aliases(self, name: str) -> Sequence[str]:
        """Darknet knows a layer by its index."""
        index = name.rpartition("_")[2]
        return (index,) if index.isdecimal() else ()
