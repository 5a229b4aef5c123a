"""Runs a worker's command, and kills the process before or after a named function.

usage: crashing.py WORKER before|after MODULE:FUNCTION CALL_NUMBER COMMAND…
"""

import functools
import importlib
import itertools
import os
import signal
import sys
from pathlib import Path

root, when, target, number, *sys.argv[1:] = sys.argv[1:]
sys.path.insert(0, root)
module, _, path = target.partition(":")
*owners, name = path.split(".")
owner = functools.reduce(getattr, owners, importlib.import_module(f"ziac_runtime.{module}"))
original, calls = getattr(owner, name), itertools.count(1)


def fatal(*arguments, **options):
    if next(calls) != int(number):
        return original(*arguments, **options)
    if when == "after":
        original(*arguments, **options)
    os.kill(os.getpid(), signal.SIGKILL)


setattr(owner, name, fatal)
sys.exit(importlib.import_module("ziac_runtime.cli").main(Path(root)))
