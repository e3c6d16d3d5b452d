"""Turns the TEST phase of a Caffe net into a source graph, without what only serves training."""

import shlex
from pathlib import Path

from mo.plugin import Constant, Context, Error, Graph, SourceOp, TensorType, Value

from . import feeds
from .blobs import Blobs
from .layer import Layer
from .prototxt import Message, read_prototxt
from .roles import ACTIVATING_LOSSES, JUDGES
from .weights import Weights, read_weights


class NetReader:
    def __init__(self, context: Context, prototxt: Path, weights: Path | None) -> None:
        self.context, self.folder = context, prototxt.parent
        self.net = read_prototxt(prototxt)
        self.layers = _test_layers(self.net, prototxt)
        self.weights = read_weights(weights) if weights else Weights({}, set(), False)
        self.stored = self.weights.blobs
        # Caffe loads blobs into the first layer of their name.
        self.owners = {layer.name: layer for layer in reversed(self.layers)}
        self.graph = Graph(context)
        self.blobs = Blobs(self.graph)
        self.tops: dict[Value, str] = {}
        self.predictions: set[Value] = set()
        self.discarded: set[Value] = set()
        self.shared = self._shared_blobs()
        self.constants: dict[Constant, Value] = {}

    def read(self) -> Graph:
        self._add_inputs(feeds.declared_inputs(self.net))
        has_real_feed = bool(self.graph.inputs) or any(feeds.is_feed(x) and x.type != "DummyData" for x in self.layers)
        for layer in self.layers:
            if layer.type == "DummyData" and has_real_feed:
                self._add_layer(layer)
            elif feeds.is_feed(layer):
                self._add_feed(layer)
            elif layer.type in JUDGES:
                bottoms = self._bottoms(layer)
                self.predictions.update(bottoms[: JUDGES[layer.type]])
                self.discarded.update(bottoms[JUDGES[layer.type] :])
            else:
                self._add_layer(layer)
        self._add_outputs()
        return self.graph

    def _add_inputs(self, inputs: list[tuple[str, TensorType]]) -> None:
        for name, type in inputs:
            if name in self.blobs:
                raise Error(f"The prototxt defines the input '{name}' twice.")
            self.blobs.latest[name] = self.graph.add_input(name, type)

    def _add_feed(self, layer: Layer) -> None:
        is_reader = layer.type != "Input"
        self._add_inputs(feeds.fed_inputs(layer, self._expected_channels(layer.tops[:1]) if is_reader else None))
        if is_reader:
            self.discarded.update(self.blobs.read(top) for top in layer.tops[1:])
        if flags := feeds.suggested_flags(layer, self.folder):
            self.context.source.suggested_flags = self.context.source.suggested_flags or flags
            if not any(name.startswith(("mean", "scale")) for name in self.context.options.given):
                self.context.journal.note(
                    f"The preprocessing of layer '{layer.name}' is left out. To build it in, add {shlex.join(flags)}."
                )

    def _expected_channels(self, tops: list[str]) -> int | None:
        for layer in self.layers:
            if layer.bottoms == tops and layer.type == "Convolution" and layer.name in self.stored:
                shape = self.stored[layer.name][0].shape
                return int(shape[1] * layer.attributes.get("group", 1)) if len(shape) == 4 else None
        return None

    def _add_layer(self, layer: Layer) -> None:
        bottoms, tops = self._bottoms(layer), layer.tops
        if layer.type in ACTIVATING_LOSSES:
            self.discarded.update(bottoms[1:])
            # A second top holds the prediction already.
            bottoms, tops = bottoms[:1], tops[-1:] or [layer.name]
        attrs = layer.attributes
        if layer.type == "BatchNorm" and self.weights.is_raw:  # only NVIDIA's fork writes these, and knows this field
            attrs.setdefault("scale_bias", False)
        op = SourceOp(dialect="caffe", op_type=layer.type, attrs=attrs, message=lambda: layer.message)
        node = self.graph.add(layer.name, op, [*bottoms, *self._weights(layer)])
        for index, top in enumerate(tops):
            self.blobs.write(layer, top, node.port(index))
            self.tops[node.port(index)] = top

    def _bottoms(self, layer: Layer) -> list[Value]:
        for index, name in enumerate(layer.bottoms):
            # A deployed net often keeps its loss, but no longer has the label.
            is_label = index >= JUDGES.get(layer.type, 1) and layer.type in (*JUDGES, *ACTIVATING_LOSSES)
            if name not in self.blobs and not is_label:
                raise Error(f"Layer '{layer.name}' reads the blob '{name}', which no layer before it produces.")
        return [self.blobs.read(name) for name in layer.bottoms if name in self.blobs]

    def _shared_blobs(self) -> dict[str, Constant]:
        """Caffe loads each sharer's copy into the same memory, so the last in the file wins."""
        names = {layer.name: layer.shared_names for layer in self.layers}
        pairs = (pair for layer, blobs in self.stored.items() for pair in zip(names.get(layer, ()), blobs))
        return {name: blob for name, blob in pairs if name}

    def _own_blobs(self, layer: Layer) -> list[Constant]:
        owner, stored = self.owners[layer.name], self.stored.get(layer.name, [])
        names = layer.shared_names[: len(stored)]
        is_all_shared = len(names) == len(stored) and all(names) and names == owner.shared_names[: len(stored)]
        has_twin = layer.name in self.weights.repeated or (layer is not owner and layer.type == owner.type)
        if has_twin and not is_all_shared:
            raise Error(f"Two layers with weights are named '{layer.name}', so it is not known which blobs are whose.")
        return stored if layer is owner else []

    def _weights(self, layer: Layer) -> list[Value]:
        own = self._own_blobs(layer)
        blobs = list(own)
        for index, name in enumerate(layer.shared_names):
            if name in self.shared and index == len(blobs) and not own:
                blobs.append(self.shared[name])
            elif name in self.shared and index < len(blobs) and blobs[index].shape == self.shared[name].shape:
                blobs[index] = self.shared[name]
        for index, blob in enumerate(blobs):
            if blob not in self.constants:
                self.constants[blob] = self.graph.add_const(f"{layer.name}/blob{index}", blob)
        return [self.constants[blob] for blob in blobs]

    def _ends(self) -> list[Value]:
        return [value for value in self.tops if not self.blobs.is_used(value) and value not in self.discarded]

    def _add_outputs(self) -> None:
        """What nothing reads is an output. A blob's name goes to its last value, unless an input bears it."""
        inputs = {value.name for value in self.graph.inputs}
        for value in self._ends():
            if self.blobs.latest[top := self.tops[value]] is value:
                self.tops[self.blobs.read(top)] = top
        ends = set(self._ends())
        computed = self.graph.ancestors(value.producer for value in ends)
        for value, top in self.tops.items():
            if self.blobs.latest[top] is value and top not in inputs:
                value.names.append(top)
            is_lone_prediction = value in self.predictions and computed.isdisjoint(value.consumers)
            if value in ends or is_lone_prediction:
                self.graph.add_output(top if value.names else value.producer.id, value)
        if not self.graph.results:
            raise Error("The prototxt computes nothing in its TEST phase.")
        labels = self.graph.ancestors(value.producer for value in self.discarded)
        needed = self.graph.ancestors(self.graph.results)
        for node in [node for node in self.graph.operations.values() if node in labels and node not in needed]:
            self.graph.remove(node)


def _test_layers(net: Message, path: Path) -> list[Layer]:
    messages = net.all("layer") or net.all("layers")
    if not messages or not all(isinstance(message, Message) for message in messages):
        raise Error(f"{path} is not a Caffe net: it has no layers.")
    if net.all("layer") and net.all("layers"):
        raise Error(f"{path} mixes 'layer' and 'layers' blocks, which Caffe does not allow.")
    if any(message.HasField("layer") for message in messages):
        raise Error(f"{path} has Caffe's V0 format of 2013. Upgrade it with Caffe's upgrade_net_proto_text.")
    layers = [Layer(message, is_v1=not net.all("layer")) for message in messages]
    if untyped := [layer.name for layer in layers if not layer.type]:
        raise Error(f"Layer '{untyped[0]}' in {path} has no type.")
    return [layer for layer in layers if layer.runs_in_test(net.block("state"))]
