"""The blobs of a net as its layers write them, one after another."""

from collections import Counter

from mo.plugin import Graph, SourceOp, Value

from .layer import Layer


class Blobs:
    """Blobs may share their memory, so that a layer which writes one of them in place changes the others too."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.latest: dict[str, Value] = {}
        self._reads: Counter[Value] = Counter()
        # How many of a value's uses only show it to the blobs that share its memory.
        self._views: Counter[Value] = Counter()
        # The names of all blobs that lie in the same memory.
        self._sharers: dict[str, list[str]] = {}
        # For a blob whose latest value is out of date, what its memory holds now.
        self._overwritten: dict[str, Value] = {}

    def __contains__(self, name: str) -> bool:
        return name in self.latest

    def is_used(self, value: Value) -> bool:
        return len(value.uses) > self._views[value]

    def read(self, name: str) -> Value:
        if (contents := self._overwritten.pop(name, None)) is not None:
            self._views[contents] += 1
            view = SourceOp(dialect="caffe", op_type="Reshape", attrs={})
            self.latest[name] = self._graph.add(f"{name}/shared", view, [contents, self.latest[name]]).port(0)
        self._reads[self.latest[name]] += 1
        return self.latest[name]

    def write(self, layer: Layer, name: str, value: Value) -> None:
        # Caffe itself rejects a write in place to a blob that another layer has read. Other runtimes make a new blob.
        if name in layer.bottoms and self._reads[self.latest[name]] == 1:
            self._overwritten |= dict.fromkeys(self._sharers.get(name, ()), value)
        else:
            self._sharers.pop(name, [name]).remove(name)
            if layer.shares_memory and name not in layer.bottoms:
                self._sharers[name] = self._sharers.setdefault(layer.bottoms[0], [layer.bottoms[0]])
                self._sharers[name].append(name)
        self._overwritten.pop(name, None)
        self.latest[name] = value
