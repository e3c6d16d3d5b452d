"""The process around the `mo` command."""

import gc


def run() -> int:
    # The process is short-lived and keeps nearly all that it makes. Searching that for garbage, during the imports and
    # again at exit, would take a sixth of a small conversion's time.
    gc.disable()
    from mo.cli.main import main

    try:
        return main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    raise SystemExit(run())
