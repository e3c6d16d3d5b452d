"""Branches and loops."""

from collections.abc import Callable, Sequence

from mo.opset import If, build_body
from mo.plugin import BOOL, Builder, Graph, ShapeError, Unsupported, Value

from ..shared import inline_body, loop_of
from .arrays import TensorArray
from .bodies import Item, alike, items_of, rebuilt, tensors_of
from .dialect import Node, protobuf_form, translates
from .operands import scalar

_Branch = Callable[[Builder, Sequence[Item]], list[Item]]
_BOOKKEEPING = ("skip_eager_deletion_vars",)


def _truth(g: Builder, condition: Item) -> Value:
    return scalar(g, condition if isinstance(condition, Value) else condition.tensor(g), BOOL)


def _either(g: Builder, condition: Value, yes: _Branch, no: _Branch, items: Sequence[Item]) -> list[Item]:
    if condition.is_constant:
        return (yes if condition.array.item() else no)(g, items)
    captures = tensors_of(items)
    types = [capture.type for capture in captures]
    else_branch: Graph
    results: list[Item] = []

    # Each branch's results must fit the other's, so one is built while the other is still open.
    def build_then(g: Builder, *inputs: Value) -> list[Value]:
        nonlocal else_branch
        ours = yes(g, rebuilt(items, iter(inputs)))
        else_branch = build_body(g, types, lambda g, *inputs: build_else(g, inputs, ours))
        return tensors_of(alike(g, *pair) for pair in zip(ours, results))

    def build_else(g: Builder, inputs: Sequence[Value], others: Sequence[Item]) -> list[Value]:
        results.extend(alike(g, *pair) for pair in zip(no(g, rebuilt(items, iter(inputs))), others, strict=True))
        return tensors_of(results)

    then_branch = build_body(g, types, build_then)
    return rebuilt(results, iter(g.emit(If(then_branch=then_branch, else_branch=else_branch), condition, *captures)))


@translates("if", ignores=_BOOKKEEPING, arrays=True)
def branch(
    g: Builder,
    condition: Value,
    operands: Sequence[Value | TensorArray | None],
    *,
    node: Node,
    body0: Graph,
    body1: Graph,
    is_scalar_condition: bool = True,
) -> list[Item | None]:
    if not is_scalar_condition:
        raise Unsupported("it asks whether its inputs are empty")
    used = [y.index for y in node.outputs if y.uses]

    def taking(body: Graph) -> _Branch:
        return lambda g, items: [result for index, result in enumerate(inline_body(g, body, items)) if index in used]

    results = dict(zip(used, _either(g, _truth(g, condition), taking(body0), taking(body1), items_of(operands))))
    return [results.get(y.index) for y in node.outputs]


@protobuf_form.translates("select_input", virtual=True)
def select(g: Builder, choices: Sequence[Item], index: Value) -> Item:
    """Joins the results of two blocks, of which one has run."""
    if len(choices) != 2:
        raise Unsupported("it chooses among more or fewer than two inputs")
    return _either(g, _truth(g, index), lambda g, items: [items[1]], lambda g, items: [items[0]], choices)[0]


@translates("while", ignores=_BOOKKEEPING, arrays=True)
def loop(
    g: Builder, condition: Value, operands: Sequence[Value | TensorArray | None], *, node: Node, body0: Graph
) -> list[Item]:
    """The body gives the next condition, and the next values of as many operands as the loop has outputs."""
    items, count = items_of(operands), len(node.outputs)
    if len(body0.outputs) != 1 + count or len(items) < count:
        raise ShapeError("its operands, its body's results and its outputs differ in number")
    pairs = enumerate(zip(body0.inputs, body0.outputs[1:], node.outputs))
    carried = [index for index, (old, new, last) in pairs if new is not old and (old.uses or last.uses)]
    others = [index for index in range(len(items)) if index not in carried]

    def run(g: Builder, inputs: Sequence[Value]) -> tuple[Item, list[Item]]:
        arguments = dict(zip([*carried, *others], rebuilt(in_order(), iter(inputs))))
        goes_on, *results = inline_body(g, body0, [arguments[index] for index in range(len(items))])
        return goes_on, [results[index] for index in carried]

    def in_order() -> list[Item]:
        return [items[index] for index in (*carried, *others)]

    def settle_first_values(trial: Builder, *inputs: Value) -> list[Value]:
        for index, result in zip(carried, run(trial, inputs)[1]):
            items[index] = alike(g, items[index], result)
        return []

    def step(g: Builder, number: Value, is_running: Value, *inputs: Value) -> list[Value]:
        goes_on, results = run(g, inputs)
        return [_truth(g, goes_on), *tensors_of(alike(g, new, items[index]) for index, new in zip(carried, results))]

    build_body(g, [x.type for x in tensors_of(in_order())], settle_first_values)
    state, inputs = [items[index] for index in carried], [None, _truth(g, condition), *tensors_of(in_order())]
    op = loop_of(g, step, len(tensors_of(state)), inputs)
    last = dict(zip(carried, rebuilt(state, iter(g.emit(op, *inputs)))))
    return [last.get(index, items[index]) for index in range(count)]
