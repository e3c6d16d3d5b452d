"""Prints an analysis."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from mo.utils.tables import table
from mo.utils.text import listing, printable

_LAYERS_SHOWN = 15
_CONVENTION = "MACs count products, without bias. FLOPs are twice the MACs, plus the work of the other ops."


def as_json(report: Mapping[str, Any], indent: int | None = 2) -> str:
    return json.dumps(report, indent=indent, allow_nan=False)


def as_text(report: Mapping[str, Any]) -> str:
    """The model first, then the plugins' keys, then what to do."""
    hidden = {"command_fails", "suggested_command"} if report.get("command_fails") else set()
    keys = sorted(report, key=lambda key: key in ("messages", "failed_analyzers", "suggested_command"))
    return "\n\n".join(
        _section(key, report[key]) for key in keys if key not in hidden and (report[key] or key not in _SECTIONS)
    )


def _section(key: str, content: Any) -> str:
    if key in _SECTIONS:
        title, write = _SECTIONS[key]
        try:
            return f"{title}\n{write(content)}"
        except (AttributeError, LookupError, TypeError, ValueError):
            pass  # a plugin has put something of its own form under this key
    return f"{printable(key)}\n{_anything(content)}"


def _anything(content: Any) -> str:
    if isinstance(content, dict) and content:
        return table((key, _compact(value)) for key, value in content.items())
    return _lines(_compact(content))


def _compact(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _lines(*texts: str) -> str:
    return "\n".join(f"  {printable(line)}" for text in texts for line in text.split("\n"))


def _shape(shape: list[int] | None) -> str:
    return "unknown rank" if shape is None else f"[{','.join('?' if dim == -1 else str(dim) for dim in shape)}]"


def _number(count: int | None) -> str:
    return "?" if count is None else f"{count:,}"


def _tensors(tensors: Mapping[str, Mapping[str, Any]]) -> str:
    def remarks(entry: Mapping[str, Any]) -> Iterator[str]:
        for key, value in entry.items():
            if key not in ("shape", "data_type") and value is not None:
                text = _compact(value)
                yield f"{'default' if key == 'value' else key} {text if len(text) <= 60 else text[:57] + '...'}"

    return table(
        (name, entry["data_type"] or "unknown type", _shape(entry["shape"]), ", ".join(remarks(entry)))
        for name, entry in tensors.items()
    )


def _ops(counts: Mapping[str, int]) -> str:
    cells = [f"{count:>{len(str(max(counts.values())))}} {kind}" for kind, count in counts.items()]
    height = -(-len(cells) // 4)
    return table([*cells[row::height], "", "", ""][:4] for row in range(height))


def _cost(cost: Mapping[str, Any]) -> str:
    def row(name: str, op: str, shape: str, counts: Mapping[str, Any]) -> tuple[str, ...]:
        return name, op, shape, *(_number(counts[key]) for key in ("params", "macs", "flops"))

    layers = cost["layers"]
    rows = [
        ("Layer", "Op", "Shape", "Parameters", "MACs", "FLOPs"),
        *(row(layer["name"], layer["op"], _shape(layer["shape"]), layer) for layer in layers[:_LAYERS_SHOWN]),
        row(f"Total of {len(layers)} layers" + ", at least" * bool(cost["uncounted"]), "", "", cost),
    ]
    shapes = ", ".join(f"{name} {_shape(shape)}" for name, shape in cost["input_shapes"].items())
    notes = [f"Counted for {shapes or 'no inputs'}.", _CONVENTION]
    if len(layers) > _LAYERS_SHOWN:
        notes.append(f"These are the {_LAYERS_SHOWN} heaviest layers. --json lists all.")
    if cost["uncounted"]:
        notes.append(f"Not counted, since the op or a size is not known: {listing(cost['uncounted'])}.")
    return f"{table(rows, right=(3, 4, 5))}\n{_lines(*notes)}"


_SECTIONS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "framework": ("Framework", _lines),
    "inputs": ("Inputs", _tensors),
    "outputs": ("Outputs", _tensors),
    "ops": ("Ops", _ops),
    "unsupported": ("Unsupported", lambda kinds: table((kind, listing(nodes, 4)) for kind, nodes in kinds.items())),
    "cost": ("Cost", _cost),
    "messages": ("Messages", lambda messages: _lines(*messages)),
    "failed_analyzers": ("Failed analyzers", _anything),
    "suggested_command": ("Suggested command", _lines),
}
