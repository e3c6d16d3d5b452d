"""The process around the `mo` command."""

import gc
import io
import sys

from mo.cli.main import main


def run() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the console cannot show is no reason to fail
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.disable()
    try:
        return main()
    finally:
        gc.freeze()  # or the collector would search the whole graph at exit


if __name__ == "__main__":
    raise SystemExit(run())
