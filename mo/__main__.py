"""The process around the `mo` command."""

import gc
import io
import sys


def run() -> int:
    # The process is short-lived and keeps nearly all that it makes. Searching that for garbage, during the imports and
    # again at exit, would take a sixth of a small conversion's time.
    gc.disable()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the console cannot show is no reason to fail
        sys.stdout.reconfigure(errors="backslashreplace")
    from mo.cli.main import main

    try:
        return main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    raise SystemExit(run())
