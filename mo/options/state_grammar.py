"""The grammar of `--stateful`, and of the old `--transform` that means the same."""

import ast
import re
from collections.abc import Mapping
from typing import Any, TypeAlias

from mo.options.flag import names

# Each input with the output that it is fed from.
Pairs: TypeAlias = tuple[tuple[str, str], ...]

_ONLY_ONE = "only MakeStateful is supported. Apply any other with OpenVINO's own transformations"


def state_pairs(value: Any) -> Pairs:
    """Text such as `past_*=present_*,h=new_h`, a list of such items or of pairs, or a dict."""
    items = value.items() if isinstance(value, Mapping) else names(value) if isinstance(value, str) else value
    pairs = [names(item.split("=") if isinstance(item, str) else item) for item in items]
    for pair in pairs:
        if len(pair) != 2:
            raise ValueError("expected 'input=output'")
        if pair[0].count("*") != pair[1].count("*"):
            raise ValueError(f"'{pair[0]}' and '{pair[1]}' must have the same number of *")
    return tuple((input, output) for input, output in pairs)


def transform(value: Any) -> Pairs:
    """`MakeStateful[param_res_names={'input':'output'}]`, or the name and a dict, alone or in a list."""
    if isinstance(value, str):
        if not (found := re.fullmatch(r"\s*MakeStateful\[\s*param_res_names\s*=\s*(\{[^{}]*\})\s*\]\s*", value)):
            return _nothing(value)
        try:
            return state_pairs(ast.literal_eval(found[1]))
        except SyntaxError as error:
            raise ValueError("expected {'input':'output'}") from error
    match value:
        case ["MakeStateful", {"param_res_names": pairs}]:
            return state_pairs(pairs)
        case [str(), dict()]:
            raise ValueError(_ONLY_ONE)
    return tuple(pair for item in value for pair in transform(item))


def _nothing(text: str) -> Pairs:
    if text.strip().partition("[")[0] == "MakeStateful" and text.count("[") < 2:
        raise ValueError("expected MakeStateful[param_res_names={'input':'output'}]")
    if text.strip():
        raise ValueError(_ONLY_ONE)
    return ()
