"""Reads a .cfg file by Darknet's rules, which are not those of an INI file."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from mo.plugin import Context, Error, read_text

_FULL_NAMES = {
    "avg": "avgpool",
    "conn": "connected",
    "conv": "convolutional",
    "local_avg": "local_avgpool",
    "lrn": "normalization",
    "max": "maxpool",
    "network": "net",
    "silence": "empty",
    "soft": "softmax",
}
# The options whose values count at inference. Any other stays text.
_WHOLE = """
    antialiasing background batch_normalize binary cbn channels classes classfix coordconv coords crop_height crop_width
    dilation dontload dontloadscales extra filters flatten flipped from group_id groups height inputs layers mask
    maxpool_depth maxpool_zero_nonmax new_coords noadjust num out_channels output pad padding reverse scale_wh
    share_index size softmax spatial stride stride_x stride_y width xnor
""".split()
_REAL = "alpha anchors beta scale scale_x_y temperature".split()
_LISTS = ("anchors", "from", "layers", "mask")
_WHOLE_NUMBER = re.compile(r"[-+]?[0-9]+")
_REAL_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_MOST = 2**31 - 1


class Section(NamedTuple):
    kind: str
    options: dict[str, Any]
    # Where it starts, for messages.
    place: str

    def positive(self, key: str, default: int = 1) -> int:
        if (number := int(self.options.get(key, default))) < 1:
            raise Error(f"The [{self.kind}] at {self.place} needs a positive '{key}'.")
        return number


def read_cfg(context: Context, path: Path) -> list[Section]:
    sections: list[Section] = []
    for number, spaced in enumerate(read_text(path).split("\n"), 1):
        line, place = "".join(spaced.split()), f"line {number} of {path}"
        if not line or line.startswith(("#", ";")):
            continue
        key, _, text = line.partition("=")
        if line.startswith("["):
            kind = line[1:].partition("]")[0]
            sections.append(Section(_FULL_NAMES.get(kind, kind), {}, place))
        elif not sections:
            raise Error(f"{path} is not a Darknet .cfg file: line {number} comes before [net], and is no comment.")
        elif not text:
            context.journal.warn(f"As in Darknet, {place} is skipped: it is not of the form key=value.")
        elif key not in sections[-1].options:
            sections[-1].options[key] = _value(context, key, text, place)
    if len(sections) < 2 or sections[0].kind != "net":
        raise Error(f"{path} is not a Darknet .cfg file: it needs a [net] section, and then layers.")
    return sections


def _value(context: Context, key: str, text: str, place: str) -> Any:
    """A number is read as far as it parses, which is how a comment may follow it. No number at all is 0."""
    if key not in _WHOLE and key not in _REAL:
        return text
    pattern, number_type = (_WHOLE_NUMBER, int) if key in _WHOLE else (_REAL_NUMBER, float)
    if key in ("anchors", "mask"):  # in the other lists, a comma counts even within a comment
        text = text.partition("#")[0]
    matches = [pattern.match(piece) for piece in (text.split(",") if key in _LISTS else [text])]
    numbers = [float(match[0]) if match else 0 for match in matches]
    if max(map(abs, numbers)) > _MOST:
        raise Error(f"The '{key}' at {place} is beyond {_MOST:,}.")
    values = tuple(map(number_type, numbers))
    if ",".join(match[0] if match else "0" for match in matches) != re.split("[#;]", text)[0]:
        context.journal.warn(f"As in Darknet, the '{key}' at {place} is read as {','.join(map(str, values))}.")
    return values if key in _LISTS else values[0]
