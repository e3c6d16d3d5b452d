"""Reads a prototxt without a schema, since every fork of Caffe adds fields that a plugin may need."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from google.protobuf import text_format

from mo.plugin import Error, read_text

_MOST_NESTING = 32
_CLOSERS = {"{": "}", "<": ">"}
_TRUTHS = {"true": True, "True": True, "t": True, "false": False, "False": False, "f": False}
# The lists that are known to be lists even when they have one item or none, as "field" or "message.field".
_REPEATED = frozenset(
    {"bottom", "top", "param", "include", "exclude", "stage", "not_stage", "dim", "slice_point", "order"}
    | {
        "mean_value",
        "data_filler",
        "eltwise_param.coeff",
        "input_param.shape",
        "dummy_data_param.shape",
        "crop_param.offset",
    }
    | {f"convolution_param.{name}" for name in ("kernel_size", "stride", "pad", "dilation")}
    | {f"prior_box_param.{name}" for name in ("min_size", "max_size", "aspect_ratio", "variance")}
    | {"prior_box_param.width", "prior_box_param.height", "proposal_param.ratio", "proposal_param.scale"}
)


class Message:
    """A block of a prototxt, whose fields are also attributes. A list is a tuple, and an enum its label."""

    def __init__(self, name: str = "") -> None:
        self._name = name
        self.fields: dict[str, list[Any]] = {}

    def all(self, field: str) -> list[Any]:
        return self.fields.get(field, [])

    def get(self, field: str, default: Any = None) -> Any:
        """The last value of a field that is no list."""
        return self.fields[field][-1] if self.fields.get(field) else default

    def block(self, field: str) -> Message:
        """A nested block, which is empty if it is absent."""
        found = self.get(field)
        return found if isinstance(found, Message) else Message(field)

    def plain(self) -> dict[str, Any]:
        """The fields as numbers, strings, tuples and dicts."""
        return {field: _plain(self._value(field)) for field in self.fields}

    def HasField(self, field: str) -> bool:
        """Spelled as in protobuf, for plugins."""
        return field in self.fields

    def __getattr__(self, field: str) -> Any:
        if field.startswith("_") or not (field in self.fields or self._repeats(field)):
            raise AttributeError(f"the prototxt does not set '{field}' here")
        return self._value(field)

    def _repeats(self, field: str) -> bool:
        return field in _REPEATED or f"{self._name}.{field}" in _REPEATED

    def _value(self, field: str) -> Any:
        values = self.all(field)
        return values[0] if len(values) == 1 and not self._repeats(field) else tuple(values)


def _plain(value: Any) -> Any:
    if isinstance(value, Message):
        return value.plain()
    return tuple(map(_plain, value)) if isinstance(value, tuple) else value


def read_prototxt(path: Path) -> Message:
    try:
        return _read_block(text_format.Tokenizer(read_text(path).split("\n")), "", "", 0)
    except text_format.ParseError as error:
        cause = re.sub(r"^\d+:\d+ : ('.*': )?", "", str(error))  # without the line itself, which may be the whole file
        raise Error(f"{path} is not a Caffe prototxt. Line {error.GetLine()}: {cause[:200]}") from error


def _read_block(tokens: Any, name: str, closer: str, depth: int) -> Message:
    if depth > _MOST_NESTING:
        raise tokens.ParseError(f"Blocks nest more than {_MOST_NESTING} deep.")
    message = Message(name)
    while not (tokens.TryConsume(closer) if closer else tokens.AtEnd()):
        if tokens.AtEnd():
            raise tokens.ParseErrorPreviousToken(f"The file ends inside '{name}'.")
        field = tokens.ConsumeIdentifier()
        if not tokens.TryConsume(":") and tokens.token not in (*_CLOSERS, "["):
            raise tokens.ParseError(f"Expected ':' after '{field}'.")
        values = message.fields.setdefault(field, [])
        if tokens.TryConsume("["):
            while not tokens.TryConsume("]"):
                values.append(_read_value(tokens, field, depth))
                tokens.TryConsume(",")
        else:
            values.append(_read_value(tokens, field, depth))
        if not tokens.TryConsume(","):
            tokens.TryConsume(";")
    return message


def _read_value(tokens: Any, field: str, depth: int) -> Any:
    if (token := tokens.token) in _CLOSERS:
        tokens.NextToken()
        return _read_block(tokens, field, _CLOSERS[token], depth + 1)
    if token.startswith(("'", '"')):
        return tokens.ConsumeString()
    if token.isidentifier() and token not in ("inf", "nan"):
        tokens.NextToken()
        return _TRUTHS.get(token, token)
    return tokens.ConsumeInteger() if token.lstrip("+-").isdecimal() or "0x" in token else tokens.ConsumeFloat()
