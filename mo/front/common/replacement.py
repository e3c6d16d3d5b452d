"""Front passes, which see the source graph in its framework's own ops."""

from typing import ClassVar

from mo.replacer import Replacer


class FrontReplacementPattern(Replacer):
    """A pass on the source graph, whose values have no types yet."""

    phase = "front"
    # Runs before cutting and freezing, as a pass must that decides what the model's inputs are.
    before_cut: ClassVar[bool] = False
