"""Ways to damage a file."""

import copy
import json
import re
from collections.abc import Iterator
from random import Random
from typing import Any

from . import archives, wire

NUMBERS = (0, 1, 2, 3, 7, -1, -2, 64, 1000, 65_536, 10**6, 2**31 - 1, 2**31, 2**40, 2**63 - 1, -(2**63))
_TOKEN = re.compile(r'"[^"]*"|-?\d[\d.e-]*|\w+')


def by_byte(data: bytes, random: Random) -> bytes:
    for _ in range(random.choice((1, 1, 2, 8))):
        start, length = random.randrange(len(data) + 1), random.choice((1, 1, 1, 4, 50))
        piece = data[start : start + length]
        new = random.choice((b"", piece * 2, random.randbytes(length), random.randbytes(length), b"\xff" * length))
        data = data[:start] + new + data[start + length :] if random.random() < 0.95 else data[:start]
    return data


def by_structure(data: bytes, suffix: str, random: Random) -> bytes:
    """The result still parses, but says something else."""
    if suffix in (".prototxt", ".pbtxt", ".cfg"):
        return _swap_tokens(data.decode(), random).encode()
    if suffix == ".pt2":
        members = archives.unpacked(data)
        name = random.choice([name for name in members if name.endswith(".json")])
        return archives.packed(members | {name: by_structure(members[name], ".json", random)})
    if suffix in (".params", ".tflite"):  # the first one's headers and the second one's tables are mostly words
        start = random.randrange((len(data) if suffix == ".tflite" else min(len(data), 400)) // 4) * 4
        return data[:start] + (random.choice(NUMBERS) % 2**32).to_bytes(4, "little") + data[start + 4 :]
    tree = json.loads(data) if suffix == ".json" else wire.decode(data)
    for _ in range(random.choice((1, 1, 2, 3))):
        _change_tree(tree, random, is_json=suffix == ".json")
    return json.dumps(tree).encode() if suffix == ".json" else wire.encode(tree)


def _swap_tokens(text: str, random: Random) -> str:
    tokens = list(_TOKEN.finditer(text))
    for token in sorted(random.sample(tokens, min(len(tokens), random.choice((1, 1, 3)))), key=lambda t: -t.start()):
        alike = [other[0] for other in tokens if (other[0][0] == '"') == (token[0][0] == '"')]
        new = random.choice(NUMBERS if token[0][0] in "-0123456789" else alike)
        text = f"{text[: token.start()]}{new}{text[token.end() :]}"
    return text


def _slots(tree: Any, is_json: bool) -> Iterator[tuple[Any, Any, Any]]:
    """For each value: where its entry is in the parent, and where the value itself is."""
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        holder, place = (tree, key) if is_json else (tree[key], 1)
        yield (tree, key), holder, place
        if isinstance(holder[place], list | dict):
            yield from _slots(holder[place], is_json)


def _change_tree(tree: Any, random: Random, is_json: bool) -> None:
    if not (slots := list(_slots(tree, is_json))):
        return
    (parent, key), holder, place = random.choice(slots)
    value, action = holder[place], random.random()
    if action < 0.15:
        del parent[key]
    elif action < 0.25 and isinstance(parent, list):
        parent.insert(key, copy.deepcopy(parent[key]))
    elif isinstance(value, int):
        holder[place] = random.choice(NUMBERS)
    elif isinstance(value, str) and re.search(r"\d", value) and action < 0.7:
        holder[place] = _swap_tokens(value, random)
    elif isinstance(value, bytes) and len(value) % 4 == 0 and 0 < len(value) <= 64 and action < 0.6:
        start = random.randrange(len(value) // 4) * 4  # perhaps a shape
        number = (random.choice(NUMBERS) % 2**32).to_bytes(4, "little")
        holder[place] = type(value)(value[:start] + number + value[start + 4 :])
    else:
        alike = [other[at] for _, other, at in slots if type(other[at]) is type(value)]
        holder[place] = copy.deepcopy(random.choice(alike))
