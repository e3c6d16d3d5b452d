"""Writes what editors and type checkers know of the op set and the flags. Run it after changing either."""

import inspect
import textwrap
from collections.abc import Iterable
from pathlib import Path

from mo import opset, pipeline
from mo.graph.op import Op
from mo.options import flag as parsers
from mo.options.flags import FLAGS, SAVING_FLAGS
from mo.utils.modules import defined_in, modules_under

ROOT = Path(__file__).resolve().parent.parent
# What `mo.opset` offers besides its op classes, by family.
HELPERS = {
    "arithmetic": ["round_half_away"],
    "attention": ["join_heads", "split_heads"],
    "bases": ["positions"],
    "control_flow": ["build_body", "no_rows"],
    "detection": ["cell_centres", "shift_centres", "survivors"],
    "exact_products": ["HALF_BITS", "division_rest", "halves", "upper_half"],
    "masks": ["may_hide_every_key"],
    "normalization": ["along_channels"],
    "quantization": ["limits"],
    "resize_positions": ["ResizedAxis"],
    "slicing": ["BEYOND_ANY_AXIS"],
    "window": ["WindowAxis"],
}
PARSER_TYPES = {
    parsers.switch: "bool | str",
    parsers.path: "str | PathLike[str]",
    parsers.names: "str | Sequence[str]",
    str: "str",
    str.lower: "str",
}
KEYWORD_TYPES = {
    "progress": "Callable[[str], object] | bool",
    **dict.fromkeys(("batch", "opset", "group_size", "verify_timeout"), "int | str"),
    "scale": "float | str",
    **dict.fromkeys(("framework", "model_name", "data_type", "quantize"), "str"),
}
HEADER = "# Written by tools/stubs.py.\n# fmt: off\n# ruff: noqa\n"


def families() -> dict[str, list[type[Op]]]:
    modules = list(modules_under(opset))[1:]
    return {
        module.__name__: [op for op in defined_in(module) if isinstance(op, type) and issubclass(op, Op)]
        for module in modules
    }


def wrapped(opening: str, words: Iterable[str], closing: str) -> str:
    text = ", ".join(words)
    if len(opening + text) < 119:
        return f"{opening.removesuffix('(')}{text}{closing.removesuffix(')')}"
    return "\n".join([opening, *textwrap.wrap(text, 120, initial_indent="    ", subsequent_indent="    "), closing])


def op_set() -> str:
    exported = {
        module: sorted([op.__name__ for op in ops] + HELPERS.get(module.rpartition(".")[2], []))
        for module, ops in families().items()
    }
    imports = "\n".join(wrapped(f"from {module} import (", names, ")") for module, names in exported.items())
    everything = wrapped("__all__ = [", sorted(f'"{name}"' for names in exported.values() for name in names), "]")
    return f'{HEADER}"""{opset.__doc__}"""\n\n{imports}\n\n{everything}\n'


def attribute_types(op: type[Op]) -> dict[str, str]:
    hints = {name: hint for base in reversed(op.__mro__) for name, hint in inspect.get_annotations(base).items()}
    # Annotations that were evaluated have lost their names.
    texts = {name: hints[name] if isinstance(hints[name], str) else hints[name].__name__ for name in op.defaults}
    return {name: text.replace("tuple[", "Sequence[").replace(", ...]", "]") for name, text in texts.items()}


def operands(op: type[Op], type: str, *, all_optional: bool = False) -> list[str]:
    schema = inspect.getfullargspec(op.infer)
    names = schema.args[1:]
    required = 0 if all_optional else len(names) - len(schema.defaults or ())
    listed = [f"{name}: {type}" + (" = ..." if port >= required else "") for port, name in enumerate(names)]
    return [*listed, "/", *([f"*{schema.varargs}: {type}"] if schema.varargs else [])]


def method(op: type[Op], positional: list[str], keywords: list[str], result: str) -> str:
    star = ["*"] if keywords and not positional[-1].startswith("*") else []
    return f"    def {op.__name__}({', '.join(['self', *positional, *star, *keywords])}) -> {result}: ..."


def building(op: type[Op]) -> str:
    has_default = {name: hasattr(op, name) for name in op.defaults}
    keywords = [f"{name}: {type}" + " = ..." * has_default[name] for name, type in attribute_types(op).items()]
    several = "tuple" in str(inspect.get_annotations(op.infer)["return"])
    return method(op, operands(op, "Operand"), keywords, "tuple[Value, ...]" if several else "Value")


def matching(op: type[Op]) -> str:
    keywords = [f"{name}: Wanted[{type}] = ..." for name, type in attribute_types(op).items()]
    return method(op, operands(op, "Part", all_optional=True), ["name: str = ...", *keywords], "OpPattern")


def by_name() -> str:
    ops = sorted((op for ops in families().values() for op in ops if not op.is_abstract), key=lambda op: op.__name__)
    head = """from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any, TypeAlias, TypeVar

import numpy as np

from mo.graph.constants import Array, Constant
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.patterns import OpPattern, Pattern
from mo.graph.types import DType

T = TypeVar("T")
Operand: TypeAlias = Value | Constant | Array | np.generic | float | Sequence[Any] | None
Part: TypeAlias = Pattern | float | EllipsisType
Wanted: TypeAlias = T | Callable[[T], bool]
"""
    lines = [HEADER + head, "class BuildsOps:", *map(building, ops), "", "class MatchesOps:", *map(matching, ops)]
    return "\n".join(lines) + "\n"


def keywords() -> str:
    registry = pipeline.new_registry()
    saving = SAVING_FLAGS | {flag.name for writer in registry.writers.values() for flag in writer.flags}
    saving |= {flag.name for step in registry.passes("compress") for flag in step.flags} | {"disable_pass"}
    flags = [flag for flag in (*FLAGS, *registry.flags) if flag.name != "input_model"]

    def fields(for_saving: bool) -> str:
        # `save_model` has a parameter of its own for `compress_to_fp16`.
        chosen = (flag for flag in flags if (flag.name in saving - {"compress_to_fp16"}) == for_saving)
        types = {flag.name: KEYWORD_TYPES.get(flag.name) or PARSER_TYPES.get(flag.parse, "Any") for flag in chosen}
        return "".join(f"    {name}: {type} | None\n" for name, type in types.items())

    return f'''{HEADER}"""The keywords of the Python interface."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, TypedDict


class SavingKeywords(TypedDict, total=False):
{fields(True)}

class Keywords(SavingKeywords, total=False):
{fields(False)}'''.replace("Any | None", "Any")


FILES = {"mo/opset/__init__.py": op_set, "mo/graph/by_name.pyi": by_name, "mo/options/keywords.py": keywords}

if __name__ == "__main__":
    for name, write in FILES.items():
        (ROOT / name).write_text(write())
