"""Recognises a loop that is an LSTM or a GRU. Keras and TensorFlow 1 both spell these layers out step by step."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from mo.opset import Loop
from mo.plugin import Builder, Match, NotKnown, Pattern, Value, Var, p
from mo.toolkit import differ, lowest

_LSTM_CELL = Var("c") * p.Sigmoid(Var("forget")) + p.Sigmoid(Var("input")) * p.Tanh(Var("candidate"))
_LSTM_STATE = p.Sigmoid(Var("output")) * p.Tanh(Var("cell"))
_GRU_STATE = Var("z") * Var("h") + (1 - Var("z")) * p.Tanh(Var("candidate"))
_RESET = p.Sigmoid(Var("reset")) * Var("recalled")

# A sum of products: the constant matrix for each tensor of the body, and under None the bias.
_Linear: TypeAlias = dict[Value | None, Value]
_MOST_DEPTH = 6


class _Mismatch(Exception):
    pass


def as_recurrent_layer(g: Builder, loop: Loop, operands: Sequence[Any]) -> list[Value] | None:
    """The loop's outputs, computed by one op, if it is such a layer."""
    if operands[0] is None or operands[1] is not None or loop.carried not in (1, 2):
        return None
    try:
        return _Layer(g, loop, operands).emit()
    except (_Mismatch, NotKnown):
        return None


def _matches(pattern: Pattern, value: Value | None) -> Iterator[dict[str, Any]]:
    return (match.bound for match in pattern.matches(value, Match({}, ())))


def _require(fact: Any) -> Any:
    if not fact:
        raise _Mismatch
    return fact


class _Layer:
    """Reads the body's values, and builds the weights outside of it."""

    def __init__(self, g: Builder, loop: Loop, operands: Sequence[Any]) -> None:
        self.g, self.body, self.trips = g, loop.body, operands[0]
        self.outer: dict[Value, Value] = dict(zip(loop.body.inputs, operands))
        self.following = dict(zip(loop.body.inputs[2 : 2 + loop.carried], loop.body.outputs[1:]))
        self.x = self._row()

    def _row(self) -> Value:
        """What the body reads of a sequence at each step."""
        step = self.body.inputs[0].type.elements
        gathers = (node for node in self.body.operations.values() if node.kind == "Gather")
        indices = {node: node.operands[1].type for node in gathers if node.operands[0] in self.outer}
        reads = [node for node, index in indices.items() if index.dims == () and index.elements == step]
        _require(len(reads) == 1 and reads[0].op.axis == 0)
        sequence = reads[0].operands[0]
        _require(sequence not in self.following and sequence.rank == 3)
        _require(self.trips.type.elements == sequence.shape[:1] and lowest(sequence.shape[0]) > 0)
        return reads[0].output

    def emit(self) -> list[Value]:
        g, x = self.g, self.outer[self.x.producer.operands[0]]
        for state, following in self.following.items():
            _require(state.rank == 2 and state.shape == following.shape and not differ(state.shape[0], x.shape[1]))
        is_lstm = len(self.following) == 2
        states, fed, recalled, attributes = self._lstm() if is_lstm else self._gru()
        h, size = states[0], states[0].type.static_dim(1)
        collected = self.body.outputs[1 + len(states) :]
        _require(all(y is self.following[h] or y.is_constant for y in collected))
        biases = (g.Expand(gate.get(None) or g.const(0, x.dtype), [size]) for gate in (*fed, *recalled))
        weights = self._matrix(fed, self.x, size), self._matrix(recalled, h, size), g.Concat(*biases, axis=0)
        first = (g.Unsqueeze(self.outer[state], [0]) for state in states)
        layer: Callable[..., tuple[Value, ...]] = g.LSTM if is_lstm else g.GRU
        every, *last = layer(x, *(g.Unsqueeze(w, [0]) for w in weights), None, *first, hidden_size=size, **attributes)
        return [
            *(g.Squeeze(last[states.index(state)], [0]) for state in self.following),
            *(self._repeated(y) if y.is_constant else g.Squeeze(every, [1]) for y in collected),
        ]

    def _repeated(self, constant: Value) -> Value:
        return self.g.Expand(self.g.const(constant.type.constant), self.g.vector(self.trips, *constant.array.shape))

    def _matrix(self, gates: Sequence[_Linear], source: Value, size: int) -> Value:
        _require(all(gate.keys() - {None} == {source} and gate[source].shape[1] == size for gate in gates))
        return self.g.Transpose(self.g.Concat(*(gate[source] for gate in gates), axis=1), perm=(1, 0))

    def _lstm(self) -> tuple[list[Value], list[_Linear], list[_Linear], dict[str, int]]:
        for h, c in (list(self.following), list(reversed(self.following))):
            for outer in _matches(_LSTM_STATE, self.following[h]):
                for inner in _matches(_LSTM_CELL, outer["cell"]):
                    if inner["c"] is c and outer["cell"] is self.following[c]:
                        sums = outer | inner
                        gates = [self._parted(sums[name], h) for name in ("input", "output", "forget", "candidate")]
                        return [h, c], [fed for fed, _ in gates], [recalled for _, recalled in gates], {}
        raise _Mismatch

    def _gru(self) -> tuple[list[Value], list[_Linear], list[_Linear], dict[str, int]]:
        [(h, following)] = self.following.items()
        state = _require(next((found for found in _matches(_GRU_STATE, following) if found["h"] is h), None))
        update = _require(next(_matches(p.Sigmoid(Var("sum")), state["z"]), None))["sum"]
        if after := next(_matches(Var("fed") + _RESET, state["candidate"]), None):
            reset, candidate = after["reset"], (self._linear(after["fed"]), self._linear(after["recalled"]))
        else:
            fed = self._linear(state["candidate"])
            uses = ((source, found) for source in fed for found in _matches(_RESET, source) if found["recalled"] is h)
            product, before = _require(next(uses, None))
            reset, candidate = before["reset"], (fed, {h: fed.pop(product)})
        gates = [self._parted(update, h), self._parted(reset, h), candidate]
        attributes = {"linear_before_reset": int(after is not None)}
        return [h], [fed for fed, _ in gates], [recalled for _, recalled in gates], attributes

    def _parted(self, value: Value, h: Value) -> tuple[_Linear, _Linear]:
        """A gate's sum without the state's term, and that term."""
        terms = self._linear(value)
        return terms, {h: _require(terms.pop(h, None))}

    def _linear(self, value: Value, depth: int = 0) -> _Linear:
        g, node = self.g, value.producer
        if value.is_constant and value.rank <= 1:
            return {None: g.const(value.type.constant)}
        _require(value.rank == 2 and depth < _MOST_DEPTH)
        if node.kind == "MatMul":
            return self._product(*node.operands)
        if node.kind == "Add":
            _require(all(term.shape[-1:] in ((), value.shape[-1:]) for term in node.operands))
            a, b = (self._linear(term, depth + 1) for term in node.operands)
            return a | b | {source: g.Add(a[source], b[source]) for source in a if source in b}
        start, terms = _first_column(value), self._linear(node.operands[0], depth + 1)
        stop = start + value.type.static_dim(1)
        return {source: g.Slice(w, [start], [stop], [-1]) if w.rank else w for source, w in terms.items()}

    def _product(self, x: Value, w: Value) -> _Linear:
        """TensorFlow 1's cells join the input and the state, and have one matrix for both."""
        _require(w.is_constant and w.rank == 2)
        matrix = self.g.const(w.type.constant)
        if x.producer.kind != "Concat" or x.producer.op.axis not in (1, -1):
            return {x: matrix}
        parts = x.producer.operands
        _require(len(set(parts)) == len(parts))
        return dict(zip(parts, self.g.Split(matrix, [part.type.static_dim(1) for part in parts])))


def _first_column(part: Value) -> int:
    """Where a run of a matrix's columns begins."""
    node = part.producer
    if node.kind == "Split" and node.op.axis in (1, -1):
        return sum(earlier.type.static_dim(1) for earlier in node.outputs[: part.index])
    _require(node.kind == "Slice" and len(node.operands) == 5)
    starts, _, axes, steps = (bound.ints for bound in node.operands[1:])
    _require(axes == steps == (1,) and starts[0] >= 0)
    return starts[0]
