"""Runs frameworks and runtimes in a child process, so that a crash or a hang is a verdict and not our end."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from typing import IO, Any

from mo.back.runner import Crash, Rejection, Runner
from mo.graph.constants import Array
from mo.options.options import Options
from mo.utils.error import Unsupported, describe

_SERVE = "import sys; sys.path[:] = sys.argv[1:]; from mo.back.isolation import serve_parent; serve_parent()"
_keys = count()


def isolated(options: Options, load: Callable[..., Runner], *arguments: Any) -> Runner:
    """`load(*arguments)` in a fresh Python. Both must pickle, as a module's function and plain data do."""
    return _remote(_shared, partial(load, *arguments), options.verify_timeout)


def forked(options: Options, load: Callable[[], Runner]) -> Runner:
    """The same for any function, in a copy of this process. A library that has started threads may not survive that."""
    return _remote(_Child(partial(_fork, load)), None, options.verify_timeout) if hasattr(os, "fork") else load()


def release_models() -> None:
    """The shared child stays, since importing a runtime takes long."""
    if _shared.loaded:
        _shared.forget()


def _remote(child: _Child, load: Callable[[], Runner] | None, seconds: float) -> Runner:
    key = next(_keys)

    def run(feeds: Mapping[str, Array]) -> list[Array]:
        return list(child.ask(key, load, dict(feeds), seconds))

    return Runner(child.ask(key, load, None, seconds), run)


class _Process:
    """What we need of a child, however it was started."""

    def __init__(
        self, requests: IO[bytes], answers: IO[bytes], kill: Callable[[], None], wait: Callable[[], int]
    ) -> None:
        self.requests, self.answers, self.kill, self.wait, self.parent = requests, answers, kill, wait, os.getpid()

    def end(self) -> int:
        self.kill()
        with suppress(OSError), self.answers:
            self.requests.close()
        return self.wait()


class _Child:
    """It starts when first asked, and again after a crash."""

    def __init__(self, start: Callable[[], _Process]) -> None:
        self._start, self._lock = start, threading.RLock()
        self._process: _Process | None = None
        self.loaded: set[int] = set()

    def ask(self, key: int, load: Callable[[], Runner] | None, feeds: dict[str, Array] | None, seconds: float) -> Any:
        """The results of a model, or without feeds the name of its runner."""
        with self._lock:
            if self._process is None or self._process.parent != os.getpid():
                self._process, self.loaded = self._start(), set()
                weakref.finalize(self, _end_if_ours, self._process)
            answer = self._exchange(self._process, (key, None if key in self.loaded else load, feeds), seconds)
            if isinstance(answer, Exception):
                raise answer
            self.loaded.add(key)
            return answer

    def forget(self) -> None:
        with self._lock, suppress(Crash):
            if self._process and self._process.parent == os.getpid():
                self._exchange(self._process, None, threading.TIMEOUT_MAX)
            self.loaded = set()

    def _exchange(self, process: _Process, request: object, seconds: float) -> Any:
        alarm, start = threading.Timer(seconds, process.kill), time.monotonic()
        alarm.start()
        try:
            pickle.dump(request, process.requests)
            process.requests.flush()
            return pickle.load(process.answers)
        except BaseException as error:
            self._process, timed_out, status = None, time.monotonic() - start >= seconds, process.end()
            if not isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                raise
            if timed_out:
                raise Crash(f"it gave no answer in {seconds:g} s (--verify_timeout allows more)") from None
            raise Crash(f"it crashed ({signal.Signals(-status).name if status < 0 else f'exit {status}'})") from None
        finally:
            alarm.cancel()


def _end_if_ours(process: _Process) -> None:
    if process.parent == os.getpid() and not process.answers.closed:
        process.end()


def _spawn() -> _Process:
    process = subprocess.Popen([sys.executable, "-c", _SERVE, *sys.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin and process.stdout
    return _Process(process.stdin, process.stdout, process.kill, process.wait)


def _fork(load: Callable[[], Runner]) -> _Process:
    (their_input, requests), (answers, their_output) = os.pipe(), os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.close(requests)
            _serve(os.fdopen(their_input, "rb"), os.fdopen(their_output, "wb"), load)
        finally:
            os._exit(0)
    os.close(their_input)
    os.close(their_output)
    ends = os.fdopen(requests, "wb"), os.fdopen(answers, "rb")
    return _Process(
        *ends, partial(os.kill, pid, signal.SIGKILL), lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    )


def serve_parent() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a runtime prints must not pass for an answer
    _serve(sys.stdin.buffer, answers, None)


def _serve(requests: IO[bytes], answers: IO[bytes], inherited: Callable[[], Runner] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    runners: dict[int, Runner] = {}

    def answer(key: int, load: Any, feeds: dict[str, Array] | None) -> object:
        try:
            if key not in runners:
                runners[key] = (inherited or load)()
            return runners[key].name if feeds is None else runners[key].run(feeds)
        except Exception as error:
            return (Unsupported if isinstance(error, Unsupported) else Rejection)(describe(error))

    with suppress(EOFError):
        while True:
            if (request := pickle.load(requests)) is None:
                runners.clear()
            pickle.dump(request and answer(*request), answers)
            answers.flush()


_shared = _Child(_spawn)
