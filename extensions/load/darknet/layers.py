"""Numbers the layers of a .cfg file, and finds what each one reads."""

from collections.abc import Sequence
from typing import NamedTuple

from mo.plugin import Error, Unsupported

from .cfg import Section
from .sizes import Sizes, output_sizes

# The option by which a layer names others.
_REFERENCES = {"route": "layers", "sam": "from", "scale_channels": "from", "shortcut": "from"}
# The index that stands for the network's input.
INPUT = -1


class Layer(NamedTuple):
    name: str
    section: Section
    # The indices of the layers that it reads, and the sizes of the first.
    sources: list[int]
    input_sizes: Sizes
    # The layer whose weights it uses, which is mostly itself.
    owner: int

    def __str__(self) -> str:
        return f"layer '{self.name}' ({self.section.place})"


def link_layers(sections: Sequence[Section], image: Sizes) -> list[Layer]:
    layers: list[Layer] = []
    sizes = {INPUT: image}
    for index, section in enumerate(sections):
        sources = _sources(section, layers)
        name = f"{section.kind.removeprefix('Gaussian_')}_{index}"
        layers.append(Layer(name, section, sources, sizes[sources[0]], _owner(section, layers)))
        sizes[index] = output_sizes(section, [sizes[source] for source in sources])
    return layers


def _sources(section: Section, earlier: Sequence[Layer]) -> list[int]:
    previous = len(earlier) - 1
    if (key := _REFERENCES.get(section.kind)) is None:
        return [previous]
    if key not in section.options:
        raise Error(f"The [{section.kind}] at {section.place} needs '{key}'.")
    named = [_index(section, reference, earlier) for reference in section.options[key]]
    for index in named:
        if earlier[index].section.options.get("antialiasing"):
            raise Unsupported(
                f"The [{section.kind}] at {section.place} names {earlier[index]}, which has antialiasing. "
                "Darknet gives the right size of such a layer only to the next one."
            )
    return named if section.kind == "route" else [previous, *named]


def _owner(section: Section, earlier: Sequence[Layer]) -> int:
    if section.kind != "convolutional" or "share_index" not in section.options:
        return len(earlier)
    shared = earlier[_index(section, section.options["share_index"], earlier)]
    if shared.section.kind != section.kind:
        raise Error(f"The [{section.kind}] at {section.place} cannot share the weights of {shared}.")
    return shared.owner


def _index(section: Section, reference: int, earlier: Sequence[Layer]) -> int:
    """A negative reference counts back from the layer itself."""
    index = reference if reference >= 0 else len(earlier) + reference
    if not 0 <= index < len(earlier):
        raise Error(
            f"The [{section.kind}] at {section.place} is layer {len(earlier)}, "
            f"so its reference {reference} names no layer before it."
        )
    return index
