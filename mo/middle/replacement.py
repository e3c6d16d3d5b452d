"""Middle passes, which see one typed op set whatever the source and the target."""

from mo.replacer import Replacer


class MiddleReplacementPattern(Replacer):
    """A pass on the typed graph."""

    phase = "middle"
