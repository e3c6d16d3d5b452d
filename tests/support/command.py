"""Runs the `mo` command in this process."""

import contextlib
import io
from typing import NamedTuple

from mo.cli.main import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def run_mo(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            code = exit.code
    return Outcome(code, out.getvalue(), err.getvalue())
