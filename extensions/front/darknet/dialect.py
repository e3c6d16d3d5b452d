"""The Darknet dialect. A node's inputs are the layers that it reads, then its weights. Its attributes are options."""

from mo.plugin import Dialect, Dim, ShapeError, Unsupported
from mo.toolkit import differ

# Any layer may have these. They steer training or the GPU, or the loader has dealt with them.
_GENERAL = """
    burnin_update clip dont_update dontload dontloadscales dynamic_minibatch learning_rate onlyforward stopbackward
    stream train_only_bn wait_stream
""".split()
# Each option that Darknet reads is a parameter or ignored by name. It runs with any other, which so earns a warning.
darknet = Dialect("darknet", ignores=_GENERAL, warns=True)


def refuse_options(**options: object) -> None:
    """For options that change the result once they are set."""
    for name, value in options.items():
        if value:
            raise Unsupported(f"its option '{name}' is not supported")


def require_multiple(what: str, divisor: int, *sizes: Dim) -> None:
    if any(differ(size % divisor, 0) for size in sizes):
        raise ShapeError(f"its input's {what} must be divisible by {divisor}")
