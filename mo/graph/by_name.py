"""Ops as methods: `g.Conv(...)` and `p.Conv(...)`. Type checkers and editors read the stub beside this file."""

from collections.abc import Callable
from functools import partial
from typing import Any


class _ByName:
    _call_named: Callable[..., Any]

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if not self._may_be_op(name):
            raise AttributeError(name)
        return partial(self._call_named, name)

    @staticmethod
    def _may_be_op(name: str) -> bool:
        return name[0].isupper()


class BuildsOps(_ByName):
    pass


class MatchesOps(_ByName):
    @staticmethod
    def _may_be_op(name: str) -> bool:
        return not name.startswith("_")  # a source's ops may be in lower case
