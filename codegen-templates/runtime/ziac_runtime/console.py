"""What all of the worker's commands share: how they are declared, and how they report."""

import argparse
import sys
from collections.abc import Callable, Iterable

from .contract import Contract
from .errors import WorkerError
from .values import Json, loads, plain, pretty, printable

Arguments = argparse.Namespace
Command = Callable[[Contract, Arguments], int]
Add = Callable[[str, Command, str], argparse.ArgumentParser]
"""Declares a command by its name, handler and purpose."""


def json_argument(text: str | bytes) -> Json:
    try:
        return plain(loads(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"not JSON: {error}") from error


def report(arguments: Arguments, document: Json, lines: Iterable[str]) -> None:
    """As JSON, or as lines in which no character can hide or steer the terminal."""
    print(pretty(document) if arguments.format == "json" else "\n".join(map(printable, lines)))


def check_lines(checks: list[Json]) -> list[str]:
    return [f"{'ok  ' if it['ok'] else 'FAIL'}  {it['name']}: {it['detail']}" for it in checks]


def complain(message: str) -> None:
    print(f"error: {printable(message)}", file=sys.stderr)


def report_faults(faults: list[WorkerError]) -> int:
    """Says each once, and gives the exit status."""
    for message in dict.fromkeys(fault.message for fault in faults):
        complain(message)
    return 1 if faults else 0
