"""Finds the slips that let a plugin load, and then do nothing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import CodeType, FunctionType

from mo.graph.op import Op
from mo.graph.patterns import OpPattern
from mo.graph.rules import Rule
from mo.passes.analyzer import AnalyzeAction
from mo.passes.steps import Replacer, Step
from mo.utils.blame import place_of
from mo.utils.error import Error
from mo.utils.modules import is_built_in
from mo.utils.text import did_you_mean, listing

# By base class, the members of which a step must define one in order to do anything.
_WORKING_MEMBERS: dict[type[Step], tuple[str, ...]] = {
    Replacer: ("rules", "find_and_replace_pattern", "pattern", "force_clean_up", "force_shape_inference"),
    AnalyzeAction: ("analyze",),
}


def check_rules(passes: Iterable[type[Replacer]]) -> None:
    for step in passes:
        if isinstance(step.rules, Rule) or callable(step.rules):
            raise Error(f"The rules of {step.__name__} must be a list {place_of(step, 'rules')}.")
        for item in step.rules:
            if not isinstance(item, Rule):
                place = place_of(item) if isinstance(item, FunctionType) else place_of(step, "rules")
                raise Error(
                    f"{step.__name__} lists '{getattr(item, '__name__', item)}', which is no rule {place}. "
                    "A rule is a function under @rule(pattern)."
                )


def find_slips(definitions: Sequence[object], ops: Mapping[str, type[Op]]) -> list[str]:
    steps = [item for item in definitions if isinstance(item, type) and issubclass(item, Step)]
    passes = [step for step in steps if issubclass(step, Replacer)]
    check_rules(passes)
    bases = {base for step in steps for base in step.__mro__[1:]}
    slips = [slip for step in steps if step not in bases for slip in _idleness(step)]
    for step in passes:
        for rule in step.rules:
            slips += _unbound_parameters(rule)
            if getattr(step, "phase", "front") != "front":  # a source may have any op
                slips += _unknown_names(rule, _with_unlisted(ops))
    used = {name for item in definitions for name in _names_read_by(item)}
    listed = {rule for step in passes for rule in step.rules}
    for rule in (item for item in definitions if isinstance(item, Rule)):
        if rule not in listed and not used & {rule.name, "rules_in"}:
            slips.append(f"No pass lists the rule '{rule.name}' in its `rules`, so it never runs {_place(rule)}.")
    return slips


def _idleness(step: type[Step]) -> Iterator[str]:
    own = [name for base in step.__mro__ if not is_built_in(base) for name in vars(base) if not name.startswith("_")]
    for base, members in _WORKING_MEMBERS.items():
        if step.enabled and issubclass(step, base) and all(getattr(step, m) is getattr(base, m) for m in members):
            for name in (name for name in own if not hasattr(base, name)):
                if near := did_you_mean(name, members, cutoff=0.5):
                    yield f"{step.__name__} does nothing: nobody reads its '{name}' {place_of(step, name)}.{near}"
                    return
            yield f"{step.__name__} does nothing {place_of(step)}. It needs one of {listing(members[:2])}."


def _unbound_parameters(rule: Rule) -> Iterator[str]:
    names = [part.name for pattern in rule.patterns for part in pattern.parts() if part.name]
    for name in rule.parameters[bool(rule.op_kinds) :]:
        if name not in names:
            near = did_you_mean(name, names, cutoff=0)
            yield f"The rule '{rule.name}' takes '{name}', which its pattern does not name {_place(rule)}.{near}"


def _unknown_names(rule: Rule, ops: Mapping[str, type[Op]]) -> Iterator[str]:
    for part in (part for pattern in rule.patterns for part in pattern.parts() if isinstance(part, OpPattern)):
        place = "({}, line {})".format(*part.written_at) if part.written_at else _place(rule)
        never = f"so the rule '{rule.name}' never matches it {place}."
        if part.kind not in ops:
            yield f"There is no op named '{part.kind}', {never}{did_you_mean(part.kind, ops)}"
            continue
        for name in part.attributes.keys() - (known := ops[part.kind].defaults):
            yield f"{part.kind} has no attribute '{name}', {never}{did_you_mean(name, known)}"


def _with_unlisted(ops: Mapping[str, type[Op]]) -> dict[str, type[Op]]:
    """Patterns may also match constants, inputs, and the ops that a target makes for itself."""
    found: list[type[Op]] = [Op]
    for op in found:
        found += filter(is_built_in, op.__subclasses__())
    return {op.__name__.replace("ConstOp", "Const"): op for op in found if hasattr(op, "infer")} | dict(ops)


def _names_read_by(item: object) -> Iterator[str]:
    """A pass may also hand a rule to the driver by itself."""
    if isinstance(item, type):
        yield from (name for member in vars(item).values() for name in _names_read_by(member))
    elif isinstance(item, FunctionType):
        yield from _names_read_by(item.__code__)
    elif isinstance(item, CodeType):
        yield from item.co_names
        yield from (name for constant in item.co_consts for name in _names_read_by(constant))


def _place(rule: Rule) -> str:
    return place_of(rule.function)
