"""Reads the command line."""

import argparse
import os
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NoReturn

from mo.options.flag import Flag, path, switch
from mo.utils.error import UsageError
from mo.utils.version import VERSION

_EXAMPLES = """examples:
  mo model.pb --analyze                            inputs, outputs, cost, and what blocks a conversion
  mo model.onnx --output_dir out                   OpenVINO IR with FP16 weights
  mo model.pb --input_shape [1,224,224,3]          fix the input's shape
  mo model.pb --input 'Mfcc[1,49,10]' --output y   convert only a part
"""


def _tolerance(value: str) -> float:
    if not 0 <= (parsed := float(value)) < float("inf"):
        raise ValueError("expected a number that is not negative")
    return parsed


def _on_or_name(value: str) -> bool | str:
    return switch(value) if _is_truth_value(value) else value


# What the command does, as opposed to how a model is converted. These are no keywords of the Python interface.
COMMANDS = [
    Flag("analyze", "describe the model and write nothing", switch, False, group="what to do"),
    Flag("json", "with --analyze, print JSON", switch, False, group="what to do"),
    Flag("list_passes", "print every pass in running order", switch, False, group="what to do"),
    Flag("list_ops", "print the supported ops of a source format", str.lower, None, "FRAMEWORK", group="what to do"),
    Flag(
        "explain",
        "say what each pass did and where source nodes went, or one",
        _on_or_name,
        False,
        "NODE",
        group="what to do",
    ),
    Flag(
        "verify", "run source and result on the same inputs; exit 3 if they differ", switch, False, group="what to do"
    ),
    Flag("verify_inputs", "verify on these arrays, named after the inputs", path, None, "FILE.npz", group="what to do"),
    Flag("tolerance", "the error that --verify allows, relative to an output's range", _tolerance, group="what to do"),
    Flag("report", "write a page about the conversion or analysis", path, None, "FILE.html", group="what to do"),
    Flag(
        "output_model",
        "the result's path; its suffix names the format",
        path,
        None,
        "FILE",
        group="result",
        precedence=2,
    ),
    Flag("debug", "show a traceback with an error", switch, False, group="what to do"),
]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[:1].upper()}{message[1:]}. See mo --help.")


def extensions_in(argv: Sequence[str]) -> str | None:
    """Plugins may add flags, so their folders are read before all else."""
    parser = _Parser(add_help=False)
    parser.add_argument("--extensions", action="append", default=[])
    parser.add_argument("--e", "--ex", action="store_true")  # too short to mean --extensions
    return ",".join(parser.parse_known_args(argv)[0].extensions) or None


def read_arguments(argv: Sequence[str], flags: Iterable[Flag]) -> dict[str, Any]:
    """The flags that were given, as text. Lists given more than once are joined."""
    by_name = {flag.name: flag for flag in (*COMMANDS, *flags)}
    parser = _build_parser(by_name.values())
    found = vars(parser.parse_args(_respelled(argv, by_name)))
    if found.keys() == {"explain"} and not _is_truth_value(found["explain"][-1]):  # a model that does not exist
        found = {"explain": ["True"], "model": found["explain"][-1]}
    if (model := found.pop("model", None)) is not None:
        if "input_model" in found:
            parser.error(f"unrecognized argument: {model}")
        found["input_model"] = [model]
    return {name: ",".join(values) if by_name[name].default == () else values[-1] for name, values in found.items()}


def _build_parser(flags: Iterable[Flag]) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="mo",
        usage="mo [--input_model] MODEL [options]",
        description="Analyzes a trained model, or converts it for another runtime.",
        epilog=_EXAMPLES,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=34),
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument("model", nargs="?", help=argparse.SUPPRESS)
    parser.add_argument("--version", action="version", version=f"mo {VERSION}")
    group_titled = cache(parser.add_argument_group)
    for flag in flags:
        bare: dict[str, Any] = {"nargs": "?", "const": "True"} if flag.parse in (switch, _on_or_name) else {}
        group_titled(flag.group).add_argument(
            f"--{flag.name}",
            *flag.aliases,
            action="append",
            metavar=flag.metavar or ("BOOL" if bare else "VALUE"),
            help=flag.help.replace("%", "%%") or argparse.SUPPRESS,
            **bare,
        )
    return parser


def _respelled(argv: Sequence[str], flags: dict[str, Flag]) -> list[str]:
    """Writes flags with underscores, keeps a switch from taking the model for its value, and joins a split list."""
    words: list[str] = []
    for word, following in zip(argv, [*argv[1:], ""]):
        if words and sum(map(words[-1].count, "[(")) > sum(map(words[-1].count, "])")) and not word.startswith("--"):
            words[-1] += f" {word}"  # the shell split `[1, 3]`
        elif word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            name = _spelled_out(name.replace("-", "_"), flags)
            parse = flags[name].parse if name in flags and not equals else None
            bare = (parse is switch and not _is_truth_value(following)) or (
                parse is _on_or_name and _is_file(following)
            )
            words.append(f"--{name}=True" if bare else f"--{name}{equals}{value}")
        else:
            words.append(word)
    return words


def _spelled_out(prefix: str, flags: dict[str, Flag]) -> str:
    """The flag that a prefix stands for. Where that is none or several, the parser says so."""
    precedences = {"help": 0, "version": 0} | {name: flag.precedence for name, flag in flags.items()}
    fitting = {name: precedence for name, precedence in precedences.items() if name.startswith(prefix)}
    first = [name for name, precedence in fitting.items() if precedence == min(fitting.values())]
    return first[0] if len(first) == 1 and prefix not in flags else prefix


def _is_truth_value(word: str) -> bool:
    try:
        switch(word)
    except ValueError:
        return False
    return True


def _is_file(word: str) -> bool:
    """Then it is the model, and no node's name."""
    return os.path.exists(word)  # noqa: PTH110, which unlike Path's takes any text
