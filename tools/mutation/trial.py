"""Runs the command on one model, in a child process with a cap on its time and memory."""

import os
import resource
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mo.cli.main import main

MOST_SECONDS = 20
MOST_MEBIBYTES = 1024
_ADDRESS_SPACE = 6 << 30


class Outcome(NamedTuple):
    """`fault` is empty if the command converted the model or refused it properly."""

    code: int
    message: str
    fault: str


def try_model(files: dict[str, bytes], arguments: Sequence[str]) -> Outcome:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as log:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        if (child := os.fork()) == 0:
            try:
                os.chdir(folder)
                resource.setrlimit(resource.RLIMIT_AS, (_ADDRESS_SPACE, _ADDRESS_SPACE))
                signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
                sys.stdout, sys.stderr = Path(os.devnull).open("w"), log  # noqa: SIM115
                code = main([*arguments, "--output_dir", "out"])
                log.flush()
                os._exit(code)
            finally:
                os._exit(99)
        _, status, usage = os.wait4(child, 0)
        log.seek(0)
        code, message = os.waitstatus_to_exitcode(status), log.read()
        faults = {
            "ran out of time": code == -signal.SIGPROF,
            "crashed": code not in (0, 1, 2) or "Traceback" in message or "This is a fault in mo" in message,
            "took too much memory": usage.ru_maxrss > MOST_MEBIBYTES * 1024 or "MemoryError" in message,
            "left files behind": code != 0 and any(Path(folder).glob("out/*")),
            "wrote a huge result": sum(file.stat().st_size for file in Path(folder).glob("out/*")) > 1 << 27,
        }
    return Outcome(code, message, next((fault for fault, happened in faults.items() if happened), ""))
